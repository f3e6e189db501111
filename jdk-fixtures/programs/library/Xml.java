package library;

import static support.Show.check;
import static support.Show.show;

import java.io.StringReader;
import java.io.StringWriter;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.SAXParserFactory;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamReader;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;
import org.xml.sax.InputSource;
import org.xml.sax.helpers.DefaultHandler;

public class Xml {
    static final String CUPS = """
        <?xml version="1.0"?>
        <!DOCTYPE cups [<!ENTITY farm "La Palma">]>
        <cups xmlns:n="urn:notes"><cup score="86">&farm;</cup><cup score="91" n:taste="plum"><![CDATA[<Gesha>]]></cup></cups>
        """;

    /** The processor compiles this to bytecode, in an old class file version. */
    static final String STYLE = """
        <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
          <xsl:template match="/"><best><xsl:for-each select="//cup[@score > 80]">
            <xsl:sort select="@score" data-type="number" order="descending"/>
            <is rank="{position()}"><xsl:value-of select="."/></is>
          </xsl:for-each></best></xsl:template>
        </xsl:stylesheet>
        """;

    public static void main(String[] args) throws Exception {
        Document document = DocumentBuilderFactory.newDefaultNSInstance().newDocumentBuilder().parse(new InputSource(new StringReader(CUPS)));
        show("xpath", XPathFactory.newInstance().newXPath().evaluate("concat(sum(//@score) div count(//cup), ' ', //cup[1])", document));
        StringWriter text = new StringWriter();
        TransformerFactory.newInstance().newTransformer(new StreamSource(new StringReader(STYLE))).transform(new DOMSource(document), new StreamResult(text));
        show("xslt", text);
        XMLStreamReader reader = XMLInputFactory.newInstance().createXMLStreamReader(new StringReader(CUPS));
        while (reader.hasNext()) {
            if (reader.next() == XMLStreamConstants.START_ELEMENT) {
                show("stax", reader.getName(), reader.getAttributeCount(), reader.getAttributeValue("urn:notes", "taste"));
            }
        }
        check("malformed", () -> SAXParserFactory.newInstance().newSAXParser().parse(new InputSource(new StringReader("<a><b></a>")), new DefaultHandler()));
    }
}
