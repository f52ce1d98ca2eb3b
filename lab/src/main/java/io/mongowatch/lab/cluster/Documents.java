package io.mongowatch.lab.cluster;

import org.bson.Document;

/** Builds documents tersely. */
public final class Documents {
    private Documents() {}

    /** A document of alternating names and values. */
    public static Document doc(Object... pairs) {
        Document document = new Document();
        for (int i = 0; i < pairs.length; i += 2) {
            document.append((String) pairs[i], pairs[i + 1]);
        }
        return document;
    }
}
