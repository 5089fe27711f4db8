import java.io.File;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.freeplane.api.Connector;
import org.freeplane.api.HeadlessMapCreator;
import org.freeplane.api.Node;
import org.freeplane.launcher.Launcher;

/**
 * Opens maps in the real Freeplane, and writes the nodes that it finds in FILE to FILE.json.
 * The arguments are a folder for Freeplane's settings, and then the files.
 */
public class Freeplane {
    static final List<String> JUDGED = List.of(System.getenv().getOrDefault("JUDGED_TEXTS", "").split("\n"));

    public static void main(String[] arguments) throws Exception {
        HeadlessMapCreator freeplane = Launcher.createForInstallation(new File("/usr/share/freeplane"))
            .userDirectory(arguments[0]).disableSecurityManager().launchHeadless();
        for (int index = 1; index < arguments.length; index++) {
            String verdict;
            try {
                File copy = relabelled(Path.of(arguments[index]), Path.of(arguments[0], index + ".mm"));
                List<String> rows = new ArrayList<>();
                describe(freeplane.mapLoader(copy).unsetMapLocation().getMindMap().getRoot(), 0, rows);
                verdict = "{\"nodes\":" + rows + "}";
            } catch (Throwable failure) {
                verdict = "{\"error\":" + quoted(failure.toString()) + "}";
            }
            Files.writeString(Path.of(arguments[index] + ".json"), verdict);
        }
        // Freeplane's own threads would keep the process alive.
        Runtime.getRuntime().halt(0);
    }

    /** Freeplane asks in a dialog before it opens a version that it does not know. */
    static File relabelled(Path map, Path copy) throws Exception {
        String bytes = Files.readString(map, StandardCharsets.ISO_8859_1);
        String known = bytes.replaceFirst("^\\s*<map version=\"[^\"]*\"", "<map version=\"freeplane 1.7.0\"");
        return Files.writeString(copy, known, StandardCharsets.ISO_8859_1).toFile();
    }

    /** A title or a note after Freeplane's plugins have worked on it. The API has no call for a note. */
    static String shown(Node node, String plain, boolean isNote) throws Exception {
        if (plain == null || plain.isBlank() || !JUDGED.contains(plain.replaceAll("[\\s\u00a0]", ""))) {
            return null;
        }
        if (!isNote) {
            return node.getTransformedText();
        }
        Method delegate = node.getClass().getMethod("getDelegate");
        delegate.setAccessible(true);
        Object model = delegate.invoke(node);
        ClassLoader loader = model.getClass().getClassLoader();
        Class<?> texts = loader.loadClass("org.freeplane.features.text.TextController");
        Object note = loader.loadClass("org.freeplane.features.note.NoteModel")
            .getMethod("getNote", model.getClass()).invoke(null, model);
        Method transform = texts.getMethod("getTransformedTextNoThrow", Object.class, model.getClass(), Object.class);
        return transform.invoke(texts.getMethod("getController").invoke(null), node.getNoteText(), model, note).toString();
    }

    static String withoutTags(String html) {
        return html == null ? null : html.replaceAll("<[^>]*>", "").replace("&#61;", "=").replace("&lt;", "<")
            .replace("&gt;", ">").replace("&quot;", "\"").replace("&#160;", " ").replace("&amp;", "&");
    }

    static void describe(Node node, int depth, List<String> rows) throws Exception {
        List<String> ends = new ArrayList<>();
        for (Connector connector : node.getConnectorsOut()) {
            ends.add(quoted(connector.getTarget().getId()));
        }
        rows.add(String.format(
            "{\"depth\":%d,\"id\":%s,\"text\":%s,\"note\":%s,\"shownText\":%s,\"shownNote\":%s,\"ends\":%s}",
            depth, quoted(node.getId()), quoted(node.getPlainText()),
            quoted(node.getNoteText()), quoted(shown(node, node.getPlainText(), false)),
            quoted(shown(node, withoutTags(node.getNoteText()), true)), ends));
        for (Node child : node.getChildren()) {
            describe(child, depth + 1, rows);
        }
    }

    static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char unit : (text == null ? "" : text).toCharArray()) {
            json.append(String.format("\\u%04x", (int) unit));
        }
        return json.append('"').toString();
    }
}
