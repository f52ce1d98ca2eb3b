package io.mongowatch.diagnose.query;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.operation.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The index that a shape needs: its equalities, then its sort, then its ranges.
 *
 * @param leftOut whether a path was left out, because the server refuses a document with two arrays in one index
 */
public record IndexSuggestion(List<Index.Field> key, boolean leftOut) {
    /** The paths that could be in it, in no order that matters. */
    public static List<String> candidates(Shape shape) {
        return Stream.of(shape.equality().stream(), sort(shape).map(Shape.Order::path), shape.range().stream())
                .flatMap(paths -> paths)
                .filter(FieldPaths::isAddressable)
                .distinct()
                .toList();
    }

    private static Stream<Shape.Order> sort(Shape shape) {
        return shape.sort().stream().takeWhile(order -> FieldPaths.isAddressable(order.path()));
    }

    /**
     * Equalities may come in any order and direction, so they follow the existing index that has most of them in front,
     * and then the shard key.
     *
     * @param arrays the paths that are known to hold arrays
     */
    public static IndexSuggestion of(Shape shape, List<Index> existing, List<String> shardKey, Set<String> arrays) {
        Stream<Index.Field> front = existing.stream()
                .map(index -> index.key().stream()
                        .takeWhile(
                                field -> field.isOrdered() && shape.equality().contains(field.path()))
                        .toList())
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of())
                .stream();
        return inOrder(
                shape,
                Stream.concat(front, shardKey.stream().map(path -> new Index.Field(path, "1")))
                        .toList(),
                true,
                arrays);
    }

    /**
     * The same with its equalities, and its ranges, as far as possible in a given order, and perhaps without its sort.
     */
    static IndexSuggestion inOrder(Shape shape, List<Index.Field> order, boolean sorted, Set<String> arrays) {
        Map<String, Index.Field> wanted = new LinkedHashMap<>();
        order.stream()
                .filter(field -> shape.equality().contains(field.path()))
                .forEach(field -> wanted.putIfAbsent(field.path(), field));
        shape.equality().forEach(path -> wanted.putIfAbsent(path, new Index.Field(path, "1")));
        sort(shape)
                .filter(each -> sorted)
                .forEach(each ->
                        wanted.putIfAbsent(each.path(), new Index.Field(each.path(), each.ascending() ? "1" : "-1")));
        order.stream()
                .filter(field -> shape.range().contains(field.path()))
                .forEach(field -> wanted.putIfAbsent(field.path(), field));
        shape.range().forEach(path -> wanted.putIfAbsent(path, new Index.Field(path, "1")));
        wanted.keySet().retainAll(candidates(shape));
        List<Index.Field> key = new ArrayList<>();
        for (Index.Field field : wanted.values()) {
            if (key.stream().noneMatch(kept -> areParallel(kept.path(), field.path(), arrays))) {
                key.add(field);
            }
        }
        return new IndexSuggestion(List.copyOf(key), key.size() < wanted.size());
    }

    /** Two paths may share an array, as {@code items.sku} and {@code items.price} do, but not each have their own. */
    private static boolean areParallel(String first, String second, Set<String> arrays) {
        return hasOwnArray(first, second, arrays) && hasOwnArray(second, first, arrays);
    }

    private static boolean hasOwnArray(String path, String other, Set<String> arrays) {
        return arrays.stream().anyMatch(array -> FieldPaths.holds(array, path) && !FieldPaths.holds(array, other));
    }

    /** A hint by key fails once two indexes have that key, so one that would be a twin ends with {@code _id}. */
    public static List<Index.Field> unlike(List<Index> existing, List<Index.Field> key) {
        boolean twin = existing.stream().anyMatch(index -> index.key().equals(key))
                && key.stream().noneMatch(field -> field.path().equals("_id"));
        return twin
                ? Stream.concat(key.stream(), Stream.of(new Index.Field("_id", "1")))
                        .toList()
                : key;
    }

    public List<String> paths() {
        return key.stream().map(Index.Field::path).toList();
    }

    /** Whether an index begins with these paths, in directions that give the shape's sort. */
    public boolean isServedBy(Index index, Shape shape) {
        if (!index.paths().stream().limit(key.size()).toList().equals(paths())
                || !index.key().stream().limit(key.size()).allMatch(Index.Field::isOrdered)) {
            return false;
        }
        List<String> sorted = sort(shape)
                .map(Shape.Order::path)
                .filter(path -> !shape.equality().contains(path))
                .toList();
        return IntStream.range(0, key.size())
                        .filter(i -> sorted.contains(key.get(i).path()))
                        .mapToObj(i -> key.get(i).equals(index.key().get(i)))
                        .distinct()
                        .count()
                <= 1;
    }
}
