import java.lang.classfile.ClassFile;
import java.lang.reflect.AccessFlag;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Collectors;

/** Prints the native methods of java.base that its libraries neither export nor register, and that the VM does not name. */
public class Natives {
    /** The library calls these only if the VM asks it to, or says that memory can be written back. */
    static final String NEVER_CALLED = "copyOutBootstrapArguments|getUncompressedObject|writeback.*";

    static String mangle(String name) { return name.replace("_", "_1").replace("$", "_00024").replace('/', '_'); }

    public static void main(String[] args) throws Exception {
        String vm = Files.readString(Path.of(args[0]), StandardCharsets.ISO_8859_1);
        Set<String> exported = Files.lines(Path.of("exported")).map(symbol -> symbol.replaceAll("__.*", "")).collect(Collectors.toSet());
        int served = 0;
        for (Path file : Files.walk(Path.of(URI.create("jrt:/java.base"))).filter(path -> path.toString().endsWith(".class")).sorted().toList()) {
            var type = ClassFile.of().parse(file);
            String prefix = "Java_" + mangle(type.thisClass().asInternalName()) + "_";
            // The fallback linker is for other processors.
            if (exported.contains(prefix + "registerNatives") || prefix.contains("LibFallback")) continue;
            for (var method : type.methods()) {
                String name = method.methodName().stringValue();
                // Those with a variable number of arguments are linked by the library itself.
                if (!method.flags().has(AccessFlag.NATIVE) || method.flags().has(AccessFlag.VARARGS) || exported.contains(prefix + mangle(name))) continue;
                if (vm.contains(name + "\0")) served++;
                else if (!name.matches(NEVER_CALLED)) System.out.println(prefix + name);
            }
        }
        System.out.println("over 90 are the VM's: " + (served > 90));
    }
}
