import java.nio.file.Path;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;

public class Search {
    public static void main(String[] args) throws Exception {
        var random = new Random(1);
        try (var directory = new MMapDirectory(Path.of("index"))) {
            try (var writer = new IndexWriter(directory, new IndexWriterConfig().setMaxBufferedDocs(2000))) {
                for (int id = 0; id < 10_000; id++) {
                    String text = random.ints(40, 1, 40).mapToObj(n -> "w" + random.nextInt(n * n)).collect(Collectors.joining(" "));
                    writer.addDocument(List.of(new TextField("text", text, Field.Store.YES), new IntField("id", id, Field.Store.YES)));
                }
                writer.forceMerge(1);
            }
            try (var reader = DirectoryReader.open(directory)) {
                var searcher = new IndexSearcher(reader);
                var order = new Sort(SortField.FIELD_SCORE, IntField.newSortField("id", false, SortedNumericSelector.Type.MIN));
                for (Query query : List.of(new TermQuery(new Term("text", "w700")), new PhraseQuery("text", "w1", "w2"),
                        new FuzzyQuery(new Term("text", "w1234")), IntField.newRangeQuery("id", 500, 2500))) {
                    ScoreDoc best = searcher.search(query, 1, order, true).scoreDocs[0];
                    System.out.println(query + ": " + searcher.count(query) + " " + best.score + " " + reader.storedFields().document(best.doc).get("id"));
                }
            }
        }
    }
}
