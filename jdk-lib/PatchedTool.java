package jdk.tools.jlink.internal;

import java.util.Arrays;
import java.util.Map;
import java.util.spi.ToolProvider;
import jdk.internal.module.ModuleBootstrap;
import jdk.internal.module.ModulePatcher;

/** Runs jlink or jpackage, named by the first argument, with the patch that link_lists.cmake has made. */
public final class PatchedTool {
    private PatchedTool() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        // jlink refuses a patched VM, since an image would lack the patches. This one is to its own module, which it never links.
        var patches = ModulePatcher.class.getDeclaredField("map");
        patches.setAccessible(true);
        ((Map<?, ?>) patches.get(ModuleBootstrap.patcher())).remove("jdk.jlink");
        String[] rest = Arrays.copyOfRange(arguments, 1, arguments.length);
        System.exit(ToolProvider.findFirst(arguments[0]).orElseThrow().run(System.out, System.err, rest));
    }
}
