import java.lang.invoke.MethodHandles;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Prints all that a program can learn of the boot layer, in an order that no hash decides. */
public class BootLayer {
    public static void main(String[] args) throws Exception {
        ModuleLayer boot = ModuleLayer.boot();
        Set<String> lines = new TreeSet<>();
        for (Module module : boot.modules()) {
            describe(boot, module, lines);
        }
        lines.forEach(System.out::println);

        System.out.println(boot.parents().get(0) == ModuleLayer.empty());
        System.out.println(boot.configuration().parents().get(0) == Configuration.empty());
        System.out.println(Object.class.getModule() == boot.findModule("java.base").get());
        System.out.println(Object.class.getModule().getName() == "java.base");
        System.out.println(BootLayer.class.getModule() == ClassLoader.getSystemClassLoader().getUnnamedModule());
        System.out.println(BootLayer.class.getResource("BootLayer.class") != null);
        System.out.println(sorted(ServiceLoader.load(FileSystemProvider.class).stream().map(p -> p.type().getName())));
        // These classes of the other two loaders link to those of other modules.
        System.out.println(java.sql.Date.valueOf("2000-01-02") + " " + java.sql.Date.class.getModule());
        System.out.println(javax.tools.ToolProvider.getSystemJavaCompiler().name());
        System.out.println(java.util.logging.Logger.getLogger("a").getName());
        try {
            MethodHandles.lookup().findClass("jdk.internal.misc.VM");
        } catch (IllegalAccessException refused) {
            System.out.println("not exported");
        }
        Configuration child = boot.configuration().resolve(ModuleFinder.of(), ModuleFinder.of(), List.of("java.sql"));
        System.out.println(boot.defineModulesWithOneLoader(child, null).findModule("java.sql").isPresent());
    }

    static void describe(ModuleLayer boot, Module module, Set<String> lines) {
        ClassLoader loader = module.getClassLoader();
        ModuleDescriptor descriptor = module.getDescriptor();
        String name = descriptor.toNameAndVersion();
        lines.add(name + " of " + (loader == null ? null : loader.getName()) + " " + (module.getLayer() == boot));
        lines.add(name + " at " + boot.configuration().findModule(module.getName()).get().reference().location());
        lines.add(name + " reads " + sorted(boot.modules().stream().filter(module::canRead)));
        lines.add(name + " uses " + sorted(descriptor.uses().stream()));
        lines.add(name + " provides " + sorted(descriptor.provides().stream()));
        for (ModuleDescriptor.Requires requires : descriptor.requires()) {
            boolean isTransitive = requires.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE);
            lines.add(name + " requires " + requires.name() + " " + isTransitive);
        }
        for (String each : module.getPackages()) {
            Stream<Module> users = boot.modules().stream().filter(other -> module.isExported(each, other));
            lines.add(each + " " + (module.isExported(each) ? "everyone" : sorted(users)) + " " + module.isOpen(each));
        }
    }

    static List<String> sorted(Stream<?> items) {
        return items.map(Object::toString).sorted().toList();
    }
}
