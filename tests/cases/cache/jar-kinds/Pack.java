import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes the jars. Each class has a constant that names its jar and entry. */
public class Pack {
    static void jar(String file, String manifest, String... entries) throws Exception {
        try (var jar = new ZipOutputStream(Files.newOutputStream(Path.of(file)))) {
            jar.putNextEntry(new ZipEntry("META-INF/MANIFEST.MF"));
            jar.write(("Manifest-Version: 1.0\n" + manifest + "\n").getBytes("UTF-8"));
            for (String entry : entries) {
                jar.putNextEntry(new ZipEntry(entry + ".class"));
                ClassDesc name = ClassDesc.ofInternalName(entry.replaceFirst("META-INF/versions/\\d+/", ""));
                jar.write(ClassFile.of().build(name, type -> type.withField("FROM", ConstantDescs.CD_String, field -> field
                        .withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC)
                        .with(ConstantValueAttribute.of(file + "!" + entry)))));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        jar("sealed.jar", "Sealed: true\nImplementation-Title: Siegel \u00df\n\nName: open/\nSealed: false\nSpecification-Vendor: own",
                "shut/A", "shut/B", "open/A");
        jar("intruder.jar", "Implementation-Version: 2", "shut/C", "open/C", "signed/C");
        jar("signed.jar", "Specification-Version: 3", "signed/A", "signed/B", "Unnamed");
        jar("multi.jar", "Multi-Release: true", "multi/A", "multi/B", "META-INF/versions/11/multi/A",
                "META-INF/versions/21/multi/A", "META-INF/versions/99/multi/B");
        jar("extended.jar", "Class-Path: extra.jar folder/", "path/A");
        jar("later.jar", "", "path/B", "path/C");
        jar("extra-next.jar", "Implementation-Vendor: extra", "path/B");
    }
}
