import java.io.*;
import java.nio.file.*;

/** Writes a copy of its own class with a source map, as a JSP or Kotlin compiler would, or else runs. */
public class Page {
    static final String MAP = "SMAP\nPage.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Page.kt\nPageKt\n+ 2 Tools.kt\nutil/ToolsKt\n*L\n1#1,8:1\n70#2,2:9\n11#1:11\n71#2:12\n*E\n";

    static void show() {
        int width = 6;
        width++;
        width++;
        width++;
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0) {
            show();
            return;
        }
        byte[] bytes = Page.class.getResourceAsStream("Page.class").readAllBytes();
        // The class's only attribute, SourceFile, is renamed and gets the map as its content.
        String text = new String(bytes, "ISO-8859-1").replace("\0\12Source".concat("File"), "\0\24SourceDebug".concat("Extension"));
        try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(Path.of(arguments[0], "Page.class")))) {
            out.writeBytes(text.substring(0, text.length() - 6));
            out.writeInt(MAP.length());
            out.writeBytes(MAP);
        }
    }
}
