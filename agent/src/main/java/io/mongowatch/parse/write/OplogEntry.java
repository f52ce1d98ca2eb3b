package io.mongowatch.parse.write;

/**
 * The envelope of an oplog entry, or of one operation inside {@code applyOps}. Documents are kept as their places in
 * the reply.
 */
final class OplogEntry {
    /** The value of {@code multiOpType} that marks a batch of separate retryable writes. */
    private static final int SEPARATE_WRITES = 1;

    private static final int VERSION = 2;

    final byte[] bytes;
    final int sizeBytes;

    /**
     * The letter of the operation. A write to a storage container has that of a no-op, and any other longer name zero.
     */
    char op;

    int namespace;
    int namespaceEnd;
    int object;
    int objectEnd;
    int key;
    int keyEnd;
    long clusterTime;
    long wallMillis;

    /** The time of the session's entry before this one; zero if there is none. */
    long previous;

    boolean inSession;
    long login;
    boolean separateWrites;
    boolean fromMigration;
    boolean ofTimeSeries;
    boolean knownVersion = true;

    /** Reads the document that is the present value of a list. */
    OplogEntry(BsonFields list) {
        bytes = list.bytes;
        sizeBytes = list.valueBytes();
        BsonFields field = list.document();
        while (field.next()) {
            switch (field.nameLength()) {
                case 1 -> readOneLetter(field);
                case 2 -> readTwoLetters(field);
                case 4 -> readFourLetters(field);
                default -> readLonger(field);
            }
        }
    }

    private void readOneLetter(BsonFields field) {
        byte letter = bytes[field.name];
        if (letter == 'o' && field.type == BsonFields.DOCUMENT) {
            object = field.value;
            objectEnd = field.valueEnd;
        } else if (letter == 'v') {
            knownVersion = field.number() == VERSION;
        }
    }

    private void readTwoLetters(BsonFields field) {
        byte first = bytes[field.name];
        byte second = bytes[field.name + 1];
        if (first == 'o' && second == 'p') {
            op = field.type == BsonFields.STRING ? operation(field) : 0;
        } else if (first == 'n' && second == 's' && field.type == BsonFields.STRING && field.valueBytes() >= 5) {
            namespace = field.value + 4;
            namespaceEnd = field.valueEnd - 1;
        } else if (first == 'o' && second == '2' && field.type == BsonFields.DOCUMENT) {
            key = field.value;
            keyEnd = field.valueEnd;
        } else if (first == 't' && second == 's') {
            clusterTime = field.number();
        }
    }

    /** Containers hold the server's own tables, such as those of an index build. Their writes are ci, cu and cd. */
    private char operation(BsonFields field) {
        int text = field.value + 4;
        if (field.valueBytes() == 7 && bytes[text] == 'c' && "iud".indexOf(bytes[text + 1]) >= 0) {
            return 'n';
        }
        return field.valueBytes() == 6 ? (char) bytes[text] : 0;
    }

    private void readFourLetters(BsonFields field) {
        if (field.is("wall")) {
            wallMillis = field.number();
        } else if (field.is("lsid")) {
            BsonFields session = field.document();
            inSession = true;
            login = session.seek("uid") ? session.binaryPrefix() : 0;
        }
    }

    private void readLonger(BsonFields field) {
        if (field.is("prevOpTime")) {
            BsonFields time = field.document();
            previous = time.seek("ts") ? time.number() : 0;
        } else if (field.is("fromMigrate")) {
            fromMigration = field.isTrue();
        } else if (field.is("isTimeseries")) {
            ofTimeSeries = field.isTrue();
        } else if (field.is("multiOpType")) {
            separateWrites = field.number() == SEPARATE_WRITES;
        }
    }

    /** The fields of {@code o}. */
    BsonFields object() {
        return new BsonFields(bytes, object, objectEnd);
    }
}
