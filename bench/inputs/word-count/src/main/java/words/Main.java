package words;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ResourceBundle;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

final class Main {
    public static void main(String[] args) throws IOException {
        System.out.println("word-count " + ResourceBundle.getBundle("words").getString("version"));
        try (Stream<String> lines = Files.lines(Path.of(args[0]))) {
            Tally.of(lines).forEach(tally -> System.out.println(StringUtils.rightPad(tally.word(), 20) + tally.count()));
        }
    }
}
