import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

/** Indexes generated text into mapped files, deletes and merges, then searches. */
public class Search {
    public static void main(String[] args) throws Exception {
        try (Directory directory = new MMapDirectory(Path.of("scratch"))) {
            index(directory);
            try (IndexReader reader = DirectoryReader.open(directory)) {
                System.out.println(reader.numDocs() + " documents");
                search(new IndexSearcher(reader));
            }
        }
    }

    static void index(Directory directory) throws Exception {
        Random random = new Random(1);
        IndexWriterConfig config = new IndexWriterConfig().setMaxBufferedDocs(4000).setMergePolicy(new LogDocMergePolicy());
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (int id = 0; id < 30_000; id++) {
                StringBuilder text = new StringBuilder();
                for (int words = 10 + random.nextInt(60); words > 0; words--) {
                    text.append('w').append(Integer.toString(random.nextInt(1 + random.nextInt(20_000)), 26)).append(' ');
                }
                writer.addDocument(List.of(new IntPoint("id", id), new StoredField("id", id),
                        new TextField("text", text.toString(), Field.Store.YES)));
            }
            writer.deleteDocuments(IntPoint.newRangeQuery("id", 100, 2000));
            writer.forceMerge(1);
        }
    }

    static void search(IndexSearcher searcher) throws Exception {
        QueryParser parser = new QueryParser("text", new StandardAnalyzer());
        for (String text : List.of("w1", "w1 AND w2", "w3 -w4 w5^3", "\"w0 w1\"~20", "w1a*", "w2b3~1", "[wa TO wb]")) {
            Query query = parser.parse(text);
            System.out.print(text + ": " + searcher.count(query));
            for (ScoreDoc hit : searcher.search(query, 5).scoreDocs) {
                System.out.printf(" %s=%.4f", searcher.doc(hit.doc).get("id"), hit.score);
            }
            System.out.println();
        }
    }
}
