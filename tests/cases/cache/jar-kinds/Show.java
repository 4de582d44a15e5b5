import java.security.CodeSource;
import java.util.Arrays;

/** Loads the named classes in order, and prints all that a program can see of where they came from. */
public class Show {
    public static void main(String[] names) {
        if (ClassLoader.getSystemClassLoader().getDefinedPackage("") == null) System.out.println("no unnamed package");
        for (String name : names) {
            try {
                Class<?> type = Class.forName(name);
                Package in = type.getPackage();
                CodeSource source = type.getProtectionDomain().getCodeSource();
                System.out.println(Arrays.asList(name, type.getField("FROM").get(null), source.getLocation(),
                        source.getCodeSigners() != null, type.getSigners() != null,
                        in.isSealed(), in.isSealed(source.getLocation()),
                        in.getSpecificationTitle(), in.getSpecificationVersion(), in.getSpecificationVendor(),
                        in.getImplementationTitle(), in.getImplementationVersion(), in.getImplementationVendor()));
            } catch (ReflectiveOperationException | LinkageError | SecurityException e) {
                System.out.println(name + ": " + e);
            }
        }
    }
}
