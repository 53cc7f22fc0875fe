import static support.Show.*;

import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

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

    static int classes;

    /** Runs {@code code} as a static method without parameters, in a new class. */
    static Object run(int version, String result, Consumer<MethodVisitor> code) throws Throwable {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(version, ACC_PUBLIC | ACC_SUPER, "Made" + classes++, null, "java/lang/Object", null);
        MethodVisitor method = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "run", "()" + result, null, null);
        code.accept(method);
        method.visitInsn(Type.getType(result).getOpcode(IRETURN));
        method.visitMaxs(0, 0);
        try {
            return MethodHandles.lookup().defineClass(writer.toByteArray()).getMethod("run").invoke(null);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    static Object run(String result, Consumer<MethodVisitor> code) throws Throwable {
        return run(V1_5, result, code);
    }

    public static Object list(int a, int b, int c, int d, int e, int f) {
        return all(a, b, c, d, e, f);
    }

    /** Applies an instruction to the stack 1, 2, 3, 4, and pads the result to six values. */
    static Object shuffle(int opcode, int growth) throws Throwable {
        return run("Ljava/lang/Object;", m -> {
            for (int value = 1; value <= 4; value++) m.visitInsn(ICONST_0 + value);
            m.visitInsn(opcode);
            for (int size = 4 + growth; size < 6; size++) m.visitInsn(ICONST_0);
            m.visitMethodInsn(INVOKESTATIC, "Assembled", "list", "(IIIIII)Ljava/lang/Object;", false);
        });
    }

    static void subroutine(MethodVisitor m) {
        Label routine = new Label(), end = new Label();
        m.visitInsn(ICONST_1);
        m.visitVarInsn(ISTORE, 300);
        m.visitLdcInsn("a reference");
        m.visitVarInsn(ASTORE, 1);
        m.visitJumpInsn(JSR, routine);
        m.visitVarInsn(ALOAD, 1);
        m.visitMethodInsn(INVOKEVIRTUAL, "java/lang/String", "length", "()I", false);
        m.visitVarInsn(ISTORE, 1);
        m.visitJumpInsn(JSR, routine);
        m.visitJumpInsn(GOTO, end);
        m.visitLabel(routine);
        m.visitVarInsn(ASTORE, 299);
        m.visitIincInsn(300, 1000);
        m.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
        m.visitVarInsn(RET, 299);
        m.visitLabel(end);
        m.visitVarInsn(ILOAD, 300);
        m.visitVarInsn(ILOAD, 1);
        m.visitInsn(IADD);
    }

    static void farJump(MethodVisitor m) {
        Label end = new Label();
        m.visitInsn(ICONST_5);
        m.visitJumpInsn(GOTO, end);
        for (int i = 0; i < 40000; i++) m.visitInsn(NOP);
        m.visitLabel(end);
    }

    static void storeAndLoad(MethodVisitor m, String field, String type) {
        m.visitIntInsn(SIPUSH, 0x182);
        m.visitFieldInsn(PUTSTATIC, TARGET, field, type);
        m.visitFieldInsn(GETSTATIC, TARGET, field, type);
    }

    static final String TARGET = "Assembled$Target";

    public static void main(String[] arguments) {
        show(() -> all(shuffle(SWAP, 0), shuffle(POP2, -2), shuffle(DUP_X1, 1), shuffle(DUP_X2, 1)));
        show(() -> all(shuffle(DUP2, 2), shuffle(DUP2_X1, 2), shuffle(DUP2_X2, 2), shuffle(NOP, 0)));
        show(() -> run("I", Assembled::subroutine));
        show(() -> run("I", Assembled::farJump));
        for (String narrow : new String[] {"Z", "B", "S"}) {
            show(() -> run(narrow, m -> m.visitLdcInsn(0x18082)));
        }
        show(() -> all(run("I", m -> storeAndLoad(m, "flag", "Z")), run("I", m -> storeAndLoad(m, "small", "B"))));
        show(() -> run("V", m -> { m.visitLdcInsn("lock"); m.visitInsn(MONITOREXIT); }));
        show(() -> run("V", m -> { m.visitLdcInsn("lock"); m.visitInsn(MONITORENTER); }));
        show(() -> Thread.holdsLock("lock"));

        show(() -> run(V11, "Ljava/lang/Object;", m -> m.visitLdcInsn(Type.getMethodType("(I[J)V"))));
        show(() -> run(V11, "Ljava/lang/Object;", m -> m.visitLdcInsn(new Handle(H_GETFIELD, TARGET, "count", "I", false))));
        Handle constant = new Handle(H_INVOKESTATIC, "java/lang/invoke/ConstantBootstraps", "getStaticFinal",
                "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;", false);
        show(() -> run(V11, "J", m -> m.visitLdcInsn(new ConstantDynamic("MAX_VALUE", "J", constant))));
        show(() -> run(V11, "I", m -> m.visitLdcInsn(new ConstantDynamic("ABSENT", "I", constant))).getClass());

        show(() -> run("I", m -> m.visitFieldInsn(GETSTATIC, "no/Such", "x", "I")));
        show(() -> run("I", m -> m.visitFieldInsn(GETSTATIC, TARGET, "absent", "I")));
        show(() -> run("I", m -> m.visitFieldInsn(GETSTATIC, TARGET, "count", "I")));
        show(() -> run("I", m -> m.visitFieldInsn(GETSTATIC, TARGET, "secret", "I")));
        show(() -> run("I", m -> storeAndLoad(m, "FIXED", "I")));
        for (String name : new String[] {"absent", "instance", "hidden"}) {
            show(() -> run("V", m -> m.visitMethodInsn(INVOKESTATIC, TARGET, name, "()V", false)));
        }
        for (String type : new String[] {"java/lang/Number", "java/util/List", "java/lang/StringLatin1", "jdk/internal/misc/VM"}) {
            show(() -> run("V", m -> m.visitTypeInsn(NEW, type)));
        }
        show(() -> run("V", m -> {
            m.visitLdcInsn("no runnable");
            m.visitMethodInsn(INVOKEINTERFACE, "java/lang/Runnable", "run", "()V", true);
        }));
        show(() -> run(V1_8, "Ljava/util/List;", m -> m.visitMethodInsn(INVOKESTATIC, "java/util/List", "of", "()Ljava/util/List;", false)));
        show(() -> run(V1_8, "V", m -> m.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", true)));
        for (String descriptor : new String[] {"()V", "([[I)V"}) {
            show(() -> run("V", m -> {
                m.visitTypeInsn(NEW, "java/lang/Integer");
                if (!descriptor.equals("()V")) m.visitInsn(ACONST_NULL);
                m.visitMethodInsn(INVOKESPECIAL, "java/lang/Integer", "<init>", descriptor, false);
            }));
        }
        show(() -> run(V11, "V", m -> m.visitLdcInsn(new Handle(H_INVOKESTATIC, TARGET, "instance", "()V", false))));
        show(() -> run(V11, "V", m -> m.visitLdcInsn(new Handle(H_INVOKESPECIAL, "java/lang/System", "gc", "()V", false))));
        // The receiver implements the interface that declares the method, and not the one named.
        for (String receiver : new String[] {"java/util/ArrayDeque", "java/util/ArrayList"}) {
            show(() -> run(V1_8, "Z", m -> {
                m.visitTypeInsn(NEW, receiver);
                m.visitInsn(DUP);
                m.visitMethodInsn(INVOKESPECIAL, receiver, "<init>", "()V", false);
                m.visitMethodInsn(INVOKEINTERFACE, "java/util/List", "stream", "()Ljava/util/stream/Stream;", true);
                m.visitMethodInsn(INVOKEINTERFACE, "java/util/stream/Stream", "isParallel", "()Z", true);
            }));
        }
    }
}
