import java.nio.file.*;

/** Links every class in a listing of the JDK's image, and prints how many there were. */
public class Everything {
    public static void main(String[] args) throws Exception {
        Module module = null;
        int linked = 0;
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            if (line.startsWith("Module: ")) {
                module = ModuleLayer.boot().findModule(line.substring(8)).orElseThrow();
            } else if (line.endsWith(".class") && !line.endsWith("module-info.class")) {
                String name = line.substring(0, line.length() - 6).trim().replace('/', '.');
                Class.forName(module, name).getConstructors();
                linked++;
            }
        }
        System.out.print(linked);
    }
}
