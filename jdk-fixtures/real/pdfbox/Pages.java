import java.io.File;
import java.nio.file.*;
import java.util.List;
import javax.imageio.ImageIO;
import org.apache.pdfbox.pdmodel.*;
import org.apache.pdfbox.pdmodel.font.*;
import org.apache.pdfbox.rendering.PDFRenderer;
import org.apache.pdfbox.text.PDFTextStripper;

/** Typesets the sources, reads the PDF back, extracts its text and draws some pages. */
public class Pages {
    public static void main(String[] args) throws Exception {
        File file = new File("scratch/sources.pdf");
        try (PDDocument document = new PDDocument()) {
            PDFont font = PDType0Font.load(document, new File("/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"));
            for (String source : Files.readAllLines(Path.of("sources.txt"))) {
                addPage(document, font, Files.readAllLines(Path.of(source)));
            }
            document.save(file);
        }
        try (PDDocument document = PDDocument.load(file)) {
            Files.writeString(Path.of("out/text"), new PDFTextStripper().getText(document));
            for (int page = 0; page < 3; page++) {
                ImageIO.write(new PDFRenderer(document).renderImageWithDPI(page, 100), "png", new File("out/" + page + ".png"));
            }
        }
    }

    static void addPage(PDDocument document, PDFont font, List<String> lines) throws Exception {
        PDPage page = new PDPage();
        document.addPage(page);
        try (PDPageContentStream content = new PDPageContentStream(document, page)) {
            content.beginText();
            content.setFont(font, 7);
            content.newLineAtOffset(30, 760);
            for (String line : lines.subList(0, Math.min(lines.size(), 80))) {
                content.showText(line.replaceAll("[^ -~]", "?"));
                content.newLineAtOffset(0, -9);
            }
            content.endText();
        }
    }
}
