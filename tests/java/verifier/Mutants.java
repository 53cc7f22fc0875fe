import java.io.*;

/** Defines, links and perhaps runs each class in a file, and prints how far it got. */
public class Mutants extends ClassLoader {
    public static void main(String[] args) throws IOException {
        StringBuilder verdicts = new StringBuilder();
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])))) {
            for (int length; (length = in.readInt()) > 0; ) {
                verdicts.append(new Mutants().judge(in.readNBytes(length), in.readBoolean())).append('\n');
            }
        }
        System.out.print(verdicts);
    }

    String judge(byte[] bytes, boolean mayRun) {
        Class<?> defined;
        try {
            defined = defineClass("Subject", bytes, 0, bytes.length);
            defined.getConstructors();
        } catch (LinkageError e) {
            return "refused ".concat(e.getClass().getSimpleName());
        }
        try {
            return mayRun ? "ran ".concat(String.valueOf(defined.getMethod("run").invoke(null))) : "linked";
        } catch (Throwable e) {
            return "threw ".concat((e.getCause() == null ? e : e.getCause()).getClass().getSimpleName());
        }
    }
}
