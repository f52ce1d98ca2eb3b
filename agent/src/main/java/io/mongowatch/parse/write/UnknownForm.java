package io.mongowatch.parse.write;

/** An oplog entry or a change event is not of any form that the parser knows. */
final class UnknownForm extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnknownForm() {
        super(null, null, false, false);
    }
}
