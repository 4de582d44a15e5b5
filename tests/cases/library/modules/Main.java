import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.module.*;
import java.util.*;

public class Main {
    /** Makes any class that is asked for. Its `run` loads the class library.Api. */
    static class Maker extends ClassLoader {
        @Override protected Class<?> findClass(String name) {
            byte[] bytes = ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(ClassFile.ACC_PUBLIC).withMethodBody(
                    "run", MethodTypeDesc.of(CD_Class), ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                    code -> code.ldc(ClassDesc.of("library.Api")).areturn()));
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static ModuleLayer.Controller define(ClassLoader loader, ModuleDescriptor... descriptors) {
        Map<String, ModuleReference> all = new TreeMap<>();
        for (ModuleDescriptor descriptor : descriptors)
            all.put(descriptor.name(), new ModuleReference(descriptor, null) { public ModuleReader open() { return null; } });
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.ofNullable(all.get(name)); }
            public Set<ModuleReference> findAll() { return Set.copyOf(all.values()); }
        };
        var configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), all.keySet());
        return ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
    }

    static void run(ClassLoader loader, String name) throws Exception {
        try {
            System.out.println(((Class<?>) loader.loadClass(name).getMethod("run").invoke(null)).getModule());
        } catch (java.lang.reflect.InvocationTargetException e) {
            System.out.println(e.getCause() + " at " + e.getCause().getStackTrace()[0]);
        }
    }

    public static void main(String[] args) throws Exception {
        ModuleDescriptor user = ModuleDescriptor.newModule("user").version("1.2").exports("user").build();
        ModuleDescriptor library = ModuleDescriptor.newModule("library").packages(Set.of("library")).build();
        Maker maker = new Maker();
        var controller = define(maker, user, library);
        Module from = controller.layer().findModule("user").get(), to = controller.layer().findModule("library").get();
        run(maker, "user.First");
        controller.addReads(from, to);
        run(maker, "user.Second");
        controller.addExports(to, "library", from);
        run(maker, "user.Third");
        run(maker, "user.First");

        Check.once("same module again", () -> define(maker, user));
        Check.once("package taken", () -> define(maker, ModuleDescriptor.newModule("other").packages(Set.of("library")).build()));
        maker.loadClass("loose.Class");
        Check.once("package in use", () -> define(maker, ModuleDescriptor.newModule("late").packages(Set.of("loose")).build()));
        Check.once("boot packages", () -> String.class.getPackage().isSealed() + " " + Arrays.asList(Package.getPackages()).contains(List.class.getPackage()));
    }
}
