import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Compiles a small source in memory, and prints a hash of its class file. */
public class Javac {
    static final String SOURCE = """
        class Small {
            static int sum(java.util.List<Integer> numbers) {
                int sum = 0;
                for (int number : numbers) sum += number;
                return sum;
            }
        }""";

    static class Memory extends SimpleJavaFileObject {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Memory(Kind kind) {
            super(URI.create("memory:///Small" + kind.extension), kind);
        }

        @Override
        public CharSequence getCharContent(boolean ignoresErrors) {
            return SOURCE;
        }

        @Override
        public OutputStream openOutputStream() {
            return bytes;
        }
    }

    public static void main(String[] arguments) {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        Memory output = new Memory(JavaFileObject.Kind.CLASS);
        JavaFileManager files = new ForwardingJavaFileManager<>(javac.getStandardFileManager(null, null, null)) {
            @Override
            public JavaFileObject getJavaFileForOutput(Location at, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return output;
            }
        };
        List<Memory> sources = List.of(new Memory(JavaFileObject.Kind.SOURCE));
        boolean isDone = javac.getTask(null, files, null, List.of("-proc:none"), null, sources).call();
        System.out.println(isDone + " " + Arrays.hashCode(output.bytes.toByteArray()));
    }
}
