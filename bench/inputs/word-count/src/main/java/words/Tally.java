package words;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

record Tally(String word, long count) {
    static List<Tally> of(Stream<String> lines) {
        return lines.flatMap(line -> Stream.of(StringUtils.split(line)))
                .collect(Collectors.groupingBy(StringUtils::lowerCase, Collectors.counting()))
                .entrySet().stream()
                .map(entry -> new Tally(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparingLong(Tally::count).reversed().thenComparing(Tally::word))
                .toList();
    }
}
