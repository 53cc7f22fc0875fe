import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.Arrays;

/** Its own Java agent. It makes methods of the JDK call a class on the agent's Boot-Class-Path. */
public class Instrumented implements ClassFileTransformer {
    static Instrumentation instrumentation;
    static volatile boolean spoils;

    public static class Probe {
        public static void hit() { System.out.println("hit"); }
    }

    public static void premain(String options, Instrumentation given) {
        System.out.println("started with " + options);
        instrumentation = given;
    }

    public static void agentmain(String options, Instrumentation given) { premain(options, given); }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (old == null) return null;
        if (spoils) return new byte[] {1, 2, 3};
        try {
            return withProbe(bytes, old == Thread.class ? "getUncaughtExceptionHandler" : "getSuppressed");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Replaces the code of a method, which takes no arguments, by `Probe.hit(); return null;`. */
    static byte[] withProbe(byte[] bytes, String method) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(bytes).position(8);
        String[] texts = readPool(in);
        int poolEnd = in.position(), next = texts.length, code = findCode(in, texts, method);
        var result = new ByteArrayOutputStream();
        var out = new DataOutputStream(result);
        out.write(bytes, 0, 8);
        out.writeShort(next + 6);
        out.write(bytes, 10, poolEnd - 10);
        for (String text : new String[] {"Instrumented$Probe", "hit", "()V"}) {
            out.write(1);
            out.writeUTF(text);
        }
        write(out, 7, next);
        write(out, 12, next + 1, next + 2);
        write(out, 10, next + 3, next + 4);
        out.write(bytes, poolEnd, code - poolEnd);
        for (int word : new int[] {0, 17, 1, 1, 0, 5}) out.writeShort(word);
        write(out, 0xB8, next + 5, 0x01B0, 0, 0);
        out.write(Arrays.copyOfRange(bytes, code + 4 + in.getInt(code), bytes.length));
        return result.toByteArray();
    }

    static void write(DataOutputStream out, int first, int... words) throws IOException {
        out.write(first);
        for (int word : words) out.writeShort(word);
    }

    static String[] readPool(ByteBuffer in) {
        String[] texts = new String[in.getChar()];
        for (int index = 1; index < texts.length; index++) {
            int tag = in.get();
            int size = switch (tag) {
                case 1 -> in.getChar();
                case 7, 8, 16 -> 2;
                case 15 -> 3;
                case 5, 6 -> 8;
                default -> 4;
            };
            if (tag == 1) texts[index] = new String(in.array(), in.position(), size);
            if (tag == 5 || tag == 6) index++;
            skip(in, size);
        }
        return texts;
    }

    /** Where the length of the method's Code attribute lies. Fields and methods are laid out alike. */
    static int findCode(ByteBuffer in, String[] texts, String method) {
        skip(in, 6);
        skip(in, 2 * in.getChar());
        while (true) {
            for (int members = in.getChar(); members > 0; members--) {
                String name = texts[in.getInt() & 0xFFFF];
                skip(in, 2);
                for (int attributes = in.getChar(); attributes > 0; attributes--) {
                    if (texts[in.getChar()].equals("Code") && name.equals(method)) return in.position();
                    skip(in, in.getInt());
                }
            }
        }
    }

    static void skip(ByteBuffer in, int count) {
        in.position(in.position() + count);
    }

    static void use(String when) {
        System.out.println(when);
        new Throwable().getSuppressed();
        Thread.currentThread().getUncaughtExceptionHandler();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            var self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
            self.loadAgent(args[0], "late");
            self.detach();
        }
        var transformer = new Instrumented();
        instrumentation.addTransformer(transformer, true);
        instrumentation.retransformClasses(Thread.class, Throwable.class);
        use("transformed"); // transformed
        spoils = true;
        try {
            instrumentation.retransformClasses(Throwable.class);
        } catch (ClassFormatError e) {
            use("spoilt");
        }
        instrumentation.removeTransformer(transformer);
        instrumentation.retransformClasses(Thread.class, Throwable.class);
        use("restored");
    }
}
