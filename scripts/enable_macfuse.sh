#!/usr/bin/env bash
# Turns on macFUSE's two file system extensions on a CI runner, where no one can open System Settings.
# It writes the list that System Settings would, as fuser's CI does. Apple does not support that.
set -euo pipefail
if [ -z "${CI:-}" ]; then
    echo "This restarts FSKit, and so is only for CI. On your own Mac, use System Settings." >&2
    exit 1
fi

extensions=(io.macfuse.app.fsmodule.macfuse io.macfuse.app.fsmodule.macfuse-local)
settings="$HOME/Library/Group Containers/group.com.apple.fskit.settings"
launch_services=/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework

# The extensions are inside an app that has never been opened.
"$launch_services/Support/lsregister" -f /Library/Filesystems/macfuse.fs/Contents/Resources/macfuse.app
for extension in "${extensions[@]}"; do
    found=$(pluginkit -m -A -D -i "$extension")
    [[ $found == *"$extension"* ]] || { echo "macOS does not know $extension" >&2; exit 1; }
done

mkdir -p "$settings"
python3 - "$settings/enabledModules.plist" "${extensions[@]}" << 'END'
import pathlib, plistlib, sys
path = pathlib.Path(sys.argv[1])
enabled = plistlib.loads(path.read_bytes()) if path.exists() else []
path.write_bytes(plistlib.dumps(sorted({*enabled, *sys.argv[2:]})))
END

# These read the list once, and launchd starts them again when they are needed. Some may not be running.
for service in fskitd fskit_agent extensionkitservice; do
    sudo killall "$service" || true
done
sleep 3
