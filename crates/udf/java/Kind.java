package pigiron.worker;

/** The byte that starts a value or a column on the wire. */
final class Kind {
    /** A null, or a column of tagged values. */
    static final byte NONE = 0;
    static final byte BOOLEAN = 1;
    static final byte INT = 2;
    static final byte LONG = 3;
    static final byte FLOAT = 4;
    static final byte DOUBLE = 5;
    static final byte DATETIME = 6;
    static final byte BYTEARRAY = 7;
    static final byte CHARARRAY = 8;
    static final byte BIGINTEGER = 9;
    static final byte BIGDECIMAL = 10;
    static final byte MAP = 11;
    static final byte TUPLE = 12;
    static final byte BAG = 13;
    static final byte OPEN_TUPLE = 14;
    static final byte CONSTANT = 15;

    private Kind() {}
}
