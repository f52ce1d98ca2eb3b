package io.mongowatch.parse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Map;
import org.bson.BsonBinary;
import org.bson.BsonValue;

/** The server's order of values under the simple collation, which is the order of shard keys. */
public final class BsonOrder {
    private BsonOrder() {}

    public static int compare(BsonValue left, BsonValue right) {
        int order = Integer.compare(rank(left), rank(right));
        if (order != 0) {
            return order;
        }
        return switch (left.getBsonType()) {
            case INT32, INT64, DOUBLE, DECIMAL128 -> numbers(left, right);
            case STRING, SYMBOL -> texts(text(left), text(right));
            case DOCUMENT ->
                sequences(left.asDocument().entrySet(), right.asDocument().entrySet(), BsonOrder::fields);
            case ARRAY -> sequences(left.asArray(), right.asArray(), BsonOrder::compare);
            case BINARY ->
                Comparator.comparingInt((BsonBinary binary) -> binary.getData().length)
                        .thenComparingInt(binary -> binary.getType() & 0xff)
                        .thenComparing(BsonBinary::getData, Arrays::compareUnsigned)
                        .compare(left.asBinary(), right.asBinary());
            case OBJECT_ID -> left.asObjectId().compareTo(right.asObjectId());
            case BOOLEAN -> left.asBoolean().compareTo(right.asBoolean());
            case DATE_TIME -> left.asDateTime().compareTo(right.asDateTime());
            case TIMESTAMP -> left.asTimestamp().compareTo(right.asTimestamp());
            default -> left.toString().compareTo(right.toString());
        };
    }

    private static int rank(BsonValue value) {
        return switch (value.getBsonType()) {
            case MIN_KEY -> 0;
            case UNDEFINED -> 1;
            case NULL -> 2;
            case INT32, INT64, DOUBLE, DECIMAL128 -> 3;
            case STRING, SYMBOL -> 4;
            case DOCUMENT -> 5;
            case ARRAY -> 6;
            case BINARY -> 7;
            case OBJECT_ID -> 8;
            case BOOLEAN -> 9;
            case DATE_TIME -> 10;
            case TIMESTAMP -> 11;
            case MAX_KEY -> 100;
            default -> 12 + value.getBsonType().getValue();
        };
    }

    private static int numbers(BsonValue left, BsonValue right) {
        double a = left.asNumber().doubleValue();
        double b = right.asNumber().doubleValue();
        if (Double.isNaN(a) || Double.isNaN(b)) {
            return Boolean.compare(!Double.isNaN(a), !Double.isNaN(b));
        }
        if (a != b) {
            return Double.compare(a, b);
        }
        // Distinct longs and decimals can round to one double.
        return a == 0 || Double.isInfinite(a) ? 0 : exact(left).compareTo(exact(right));
    }

    private static BigDecimal exact(BsonValue number) {
        return number.isDouble()
                ? new BigDecimal(number.asDouble().getValue())
                : number.asNumber().decimal128Value().bigDecimalValue();
    }

    private static int fields(Map.Entry<String, BsonValue> left, Map.Entry<String, BsonValue> right) {
        int order = Integer.compare(rank(left.getValue()), rank(right.getValue()));
        if (order == 0 && !left.getKey().equals(right.getKey())) {
            order = texts(left.getKey(), right.getKey());
        }
        return order != 0 ? order : compare(left.getValue(), right.getValue());
    }

    private static String text(BsonValue value) {
        return value.isString() ? value.asString().getValue() : value.asSymbol().getSymbol();
    }

    private static int texts(String left, String right) {
        return Arrays.compareUnsigned(left.getBytes(UTF_8), right.getBytes(UTF_8));
    }

    private static <T> int sequences(Iterable<T> left, Iterable<T> right, Comparator<T> comparator) {
        Iterator<T> a = left.iterator();
        Iterator<T> b = right.iterator();
        while (a.hasNext() && b.hasNext()) {
            int order = comparator.compare(a.next(), b.next());
            if (order != 0) {
                return order;
            }
        }
        return Boolean.compare(a.hasNext(), b.hasNext());
    }
}
