import com.sun.tools.attach.VirtualMachine;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;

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
        var writer = new ClassWriter(0);
        new ClassReader(bytes).accept(new ClassVisitor(Opcodes.ASM8, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String id, String type, String generic, String[] thrown) {
                var next = super.visitMethod(access, id, type, generic, thrown);
                if (!id.equals("getSuppressed") && !id.equals("getUncaughtExceptionHandler")) return next;
                return new MethodVisitor(Opcodes.ASM8, next) {
                    @Override
                    public void visitCode() {
                        visitMethodInsn(Opcodes.INVOKESTATIC, "Instrumented$Probe", "hit", "()V", false);
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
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
