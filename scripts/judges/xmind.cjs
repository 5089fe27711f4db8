// xmind.cjs FILE.xmind...: writes what XMind's own loader finds in each file to FILE.xmind.json.
// NODE_PATH must lead to the packages that install.sh fetches.
const fs = require("fs");
const { JSDOM } = require("jsdom");
const JSZip = require("jszip");
const { validator } = require("xmind-model");

global.DOMParser = new JSDOM("").window.DOMParser;
const { loadFromXMind } = require("xmind-viewer/dist/xmindLoader");

// The schema is older than the app, whose own files break it in these places.
const OUTDATED = /\.theme|\.legend|\.labels|\.properties\[|controlPoints/;

async function complaints(zip) {
  const content = zip.file("content.json");
  if (!content) return [];
  const errors = validator(JSON.parse(await content.async("string"))).errors || [];
  return errors.map((error) => `${error.dataPath} ${error.message}`).filter((said) => !OUTDATED.test(said));
}

async function judge(path) {
  try {
    const zip = await JSZip.loadAsync(fs.readFileSync(path), { checkCRC32: true });
    return { sheets: (await loadFromXMind(zip)).sheets, complaints: await complaints(zip) };
  } catch (failure) {
    return { error: String(failure) };
  }
}

(async () => {
  for (const path of process.argv.slice(2)) {
    fs.writeFileSync(`${path}.json`, JSON.stringify(await judge(path)));
  }
})();
