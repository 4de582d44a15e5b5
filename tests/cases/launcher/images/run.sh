# jlink and jpackage make images that run on the VM whose tools made them.
# Modes: default
set -e
mkdir -p source/app
echo 'module app { requires java.logging; }' >source/module-info.java
cat >source/app/Main.java <<'END'
package app;

public class Main {
    public static void main(String[] args) {
        System.out.println(ModuleLayer.boot().modules().stream().map(Module::getName).sorted().toList() + " " + args[0]);
        System.out.println(System.getProperty("java.vm.name").equals(System.getenv("MAKER")));
    }
}
END
"$JDK/bin/javac" -d modules/app source/module-info.java source/app/Main.java
MAKER=$("$JAVA" -XshowSettings:properties -version 2>&1 | sed -n 's/ *java.vm.name = //p')
export MAKER
"$JAVA_HOME/bin/jlink" --module-path modules --add-modules app --launcher start=app/app.Main --compress zip-1 --output image
image/bin/start linked
image/bin/start again
"$JAVA_HOME/bin/jpackage" --type app-image --name shop --module-path modules --module app/app.Main --jlink-options --strip-native-commands 2>log || cat log
shop/bin/shop packaged
