import static support.Show.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Instructions that javac does not write, and the errors of linking. */
public class Assembled {
    public static class Target {
        public static final int FIXED = Integer.parseInt("1");
        public static boolean flag;
        public static byte small;
        public int count;
        private static int secret;
        public void instance() {}
        private static void hidden() {}
    }

    static final int V1_5 = 49, V1_8 = 52, V11 = 55;
    static final int H_GETFIELD = 1, H_INVOKESTATIC = 6, H_INVOKESPECIAL = 7;
    static final int NOP = 0, ACONST_NULL = 1, ICONST_0 = 3, SIPUSH = 17, LDC_W = 19, LDC2_W = 20, ILOAD = 21,
            ALOAD = 25, ISTORE = 54, ASTORE = 58, POP2 = 88, DUP = 89, DUP_X1 = 90, DUP_X2 = 91, DUP2 = 92,
            DUP2_X1 = 93, DUP2_X2 = 94, SWAP = 95, IADD = 96, IINC = 132, RET = 169, IRETURN = 172, LRETURN = 173,
            ARETURN = 176, RETURN = 177, GETSTATIC = 178, PUTSTATIC = 179, INVOKEVIRTUAL = 182, INVOKESPECIAL = 183,
            INVOKESTATIC = 184, INVOKEINTERFACE = 185, NEW = 187, MONITORENTER = 194, MONITOREXIT = 195, WIDE = 196,
            GOTO_W = 200, JSR_W = 201;

    /** Writes a class with the one method `run`. */
    static class Assembler {
        final ByteBuffer pool = ByteBuffer.allocate(4096), code = ByteBuffer.allocate(65536);
        int constants, bootstrap;

        static void words(ByteBuffer to, int... words) {
            for (int word : words) to.putShort((short) word);
        }

        int constant(int tag, int... words) {
            words(pool.put((byte) tag), words);
            return ++constants;
        }

        int utf8(String text) {
            int index = constant(1, text.length());
            pool.put(text.getBytes());
            return index;
        }

        int named(String type) {
            return constant(7, utf8(type));
        }

        int member(int tag, String owner, String name, String type) {
            return constant(tag, named(owner), constant(12, utf8(name), utf8(type)));
        }

        int handle(int kind, String owner, String name, String type) {
            int member = member(kind == H_GETFIELD ? 9 : 10, owner, name, type);
            words(pool.put((byte) 15).put((byte) kind), member);
            return ++constants;
        }

        void op(int opcode, int... words) {
            words(code.put((byte) opcode), words);
        }

        void local(int opcode, int slot) {
            op(WIDE);
            op(opcode, slot);
        }

        void load(int constant) {
            op(LDC_W, constant);
        }

        void load(String text) {
            load(constant(8, utf8(text)));
        }

        /** A dynamic constant. */
        void loadStaticFinal(String name, String type) {
            bootstrap = handle(H_INVOKESTATIC, "java/lang/invoke/ConstantBootstraps", "getStaticFinal",
                    "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;");
            op(type.equals("J") ? LDC2_W : LDC_W, constant(17, 0, constant(12, utf8(name), utf8(type))));
        }

        void type(int opcode, String type) {
            op(opcode, named(type));
        }

        void field(int opcode, String owner, String name, String type) {
            op(opcode, member(9, owner, name, type));
        }

        /** An `invokeinterface` passes only its receiver. */
        void call(int opcode, String owner, String name, String type, boolean isInterface) {
            op(opcode, member(isInterface ? 11 : 10, owner, name, type));
            if (opcode == INVOKEINTERFACE) words(code, 0x0100);
        }

        /** A wide jump, which `land` completes. */
        int jump(int opcode) {
            int from = code.position();
            op(opcode, 0, 0);
            return from;
        }

        void land(int... jumps) {
            for (int from : jumps) code.putInt(from + 1, code.position() - from);
        }

        byte[] classFile(int version, String name, String descriptor) {
            ByteBuffer rest = ByteBuffer.allocate(70000);
            words(rest, 0x21, named(name), named("java/lang/Object"), 0, 0, 1, 9, utf8("run"), utf8(descriptor), 1);
            words(rest, utf8("Code"), 0, code.position() + 12, 8, 301, 0, code.position());
            words(rest.put(code.flip()), 0, 0, bootstrap == 0 ? 0 : 1);
            if (bootstrap != 0) words(rest, utf8("BootstrapMethods"), 0, 6, 1, bootstrap, 0);
            ByteBuffer file = ByteBuffer.allocate(10 + pool.position() + rest.position());
            words(file, 0xCAFE, 0xBABE, 0, version, constants + 1);
            return file.put(pool.flip()).put(rest.flip()).array();
        }
    }

    static int classes;

    /** Runs {@code code} as a static method without parameters, in a new class. */
    static Object run(int version, String result, Consumer<Assembler> code) throws Throwable {
        Assembler method = new Assembler();
        code.accept(method);
        method.op(switch (result.charAt(0)) {
            case 'V' -> RETURN;
            case 'L' -> ARETURN;
            case 'J' -> LRETURN;
            default -> IRETURN;
        });
        byte[] file = method.classFile(version, "Made" + classes++, "()" + result);
        try {
            return MethodHandles.lookup().defineClass(file).getMethod("run").invoke(null);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    static Object run(String result, Consumer<Assembler> code) throws Throwable {
        return run(V1_5, result, code);
    }

    public static Object list(int a, int b, int c, int d, int e, int f) {
        return all(a, b, c, d, e, f);
    }

    /** Applies an instruction to the stack 1, 2, 3, 4, and pads the result to six values. */
    static Object shuffle(int opcode, int growth) throws Throwable {
        return run("Ljava/lang/Object;", m -> {
            for (int value = 1; value <= 4; value++) m.op(ICONST_0 + value);
            m.op(opcode);
            for (int size = 4 + growth; size < 6; size++) m.op(ICONST_0);
            m.call(INVOKESTATIC, "Assembled", "list", "(IIIIII)Ljava/lang/Object;", false);
        });
    }

    static void subroutine(Assembler m) {
        m.op(ICONST_0 + 1);
        m.local(ISTORE, 300);
        m.load("a reference");
        m.local(ASTORE, 1);
        int first = m.jump(JSR_W);
        m.local(ALOAD, 1);
        m.call(INVOKEVIRTUAL, "java/lang/String", "length", "()I", false);
        m.local(ISTORE, 1);
        int second = m.jump(JSR_W), skip = m.jump(GOTO_W);
        m.land(first, second);
        m.local(ASTORE, 299);
        m.op(WIDE);
        m.op(IINC, 300, 1000);
        m.call(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
        m.local(RET, 299);
        m.land(skip);
        m.local(ILOAD, 300);
        m.local(ILOAD, 1);
        m.op(IADD);
    }

    static void farJump(Assembler m) {
        m.op(ICONST_0 + 5);
        int skip = m.jump(GOTO_W);
        for (int i = 0; i < 40000; i++) m.op(NOP);
        m.land(skip);
    }

    static void storeAndLoad(Assembler m, String field, String type) {
        m.op(SIPUSH, 0x182);
        m.field(PUTSTATIC, TARGET, field, type);
        m.field(GETSTATIC, TARGET, field, type);
    }

    static final String TARGET = "Assembled$Target";

    public static void main(String[] arguments) {
        show(() -> all(shuffle(SWAP, 0), shuffle(POP2, -2), shuffle(DUP_X1, 1), shuffle(DUP_X2, 1)));
        show(() -> all(shuffle(DUP2, 2), shuffle(DUP2_X1, 2), shuffle(DUP2_X2, 2), shuffle(NOP, 0)));
        show(() -> run("I", Assembled::subroutine));
        show(() -> run("I", Assembled::farJump));
        for (String narrow : new String[] {"Z", "B", "S"}) {
            show(() -> run(narrow, m -> m.load(m.constant(3, 0x1, 0x8082))));
        }
        show(() -> all(run("I", m -> storeAndLoad(m, "flag", "Z")), run("I", m -> storeAndLoad(m, "small", "B"))));
        show(() -> run("V", m -> { m.load("lock"); m.op(MONITOREXIT); }));
        show(() -> run("V", m -> { m.load("lock"); m.op(MONITORENTER); }));
        show(() -> Thread.holdsLock("lock"));

        show(() -> run(V11, "Ljava/lang/Object;", m -> m.load(m.constant(16, m.utf8("(I[J)V")))));
        show(() -> run(V11, "Ljava/lang/Object;", m -> m.load(m.handle(H_GETFIELD, TARGET, "count", "I"))));
        show(() -> run(V11, "J", m -> m.loadStaticFinal("MAX_VALUE", "J")));
        show(() -> run(V11, "I", m -> m.loadStaticFinal("ABSENT", "I")).getClass());

        show(() -> run("I", m -> m.field(GETSTATIC, "no/Such", "x", "I")));
        show(() -> run("I", m -> m.field(GETSTATIC, TARGET, "absent", "I")));
        show(() -> run("I", m -> m.field(GETSTATIC, TARGET, "count", "I")));
        show(() -> run("I", m -> m.field(GETSTATIC, TARGET, "secret", "I")));
        show(() -> run("I", m -> storeAndLoad(m, "FIXED", "I")));
        for (String name : new String[] {"absent", "instance", "hidden"}) {
            show(() -> run("V", m -> m.call(INVOKESTATIC, TARGET, name, "()V", false)));
        }
        for (String type : new String[] {"java/lang/Number", "java/util/List", "java/lang/StringLatin1", "jdk/internal/misc/VM"}) {
            show(() -> run("V", m -> m.type(NEW, type)));
        }
        show(() -> run("V", m -> {
            m.load("no runnable");
            m.call(INVOKEINTERFACE, "java/lang/Runnable", "run", "()V", true);
        }));
        show(() -> run(V1_8, "Ljava/util/List;", m -> m.call(INVOKESTATIC, "java/util/List", "of", "()Ljava/util/List;", false)));
        show(() -> run(V1_8, "V", m -> m.call(INVOKESTATIC, "java/lang/System", "gc", "()V", true)));
        for (String descriptor : new String[] {"()V", "([[I)V"}) {
            show(() -> run("V", m -> {
                m.type(NEW, "java/lang/Integer");
                if (!descriptor.equals("()V")) m.op(ACONST_NULL);
                m.call(INVOKESPECIAL, "java/lang/Integer", "<init>", descriptor, false);
            }));
        }
        show(() -> run(V11, "V", m -> m.load(m.handle(H_INVOKESTATIC, TARGET, "instance", "()V"))));
        show(() -> run(V11, "V", m -> m.load(m.handle(H_INVOKESPECIAL, "java/lang/System", "gc", "()V"))));
        // The receiver implements the interface that declares the method, and not the one named.
        for (String receiver : new String[] {"java/util/ArrayDeque", "java/util/ArrayList"}) {
            show(() -> run(V1_8, "Z", m -> {
                m.type(NEW, receiver);
                m.op(DUP);
                m.call(INVOKESPECIAL, receiver, "<init>", "()V", false);
                m.call(INVOKEINTERFACE, "java/util/List", "stream", "()Ljava/util/stream/Stream;", true);
                m.call(INVOKEINTERFACE, "java/util/stream/Stream", "isParallel", "()Z", true);
            }));
        }
    }
}
