package io.mongowatch.config;

import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** A place in a YAML file that can say where it is when its content is wrong. */
final class YamlNode {
    static final YamlNode EMPTY = new YamlNode(Path.of(""), null);

    private final Path file;
    private final @Nullable Node node;

    private YamlNode(Path file, @Nullable Node node) {
        this.file = file;
        this.node = node;
    }

    static YamlNode read(Path file) {
        return parse(file, TextFile.read(file));
    }

    static YamlNode parse(Path file, String text) {
        try {
            return new YamlNode(
                    file,
                    new Compose(LoadSettings.builder().build())
                            .composeString(text)
                            .orElse(null));
        } catch (MarkedYamlEngineException e) {
            // The library's own message quotes the line, which may hold a password.
            int line = e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1);
            String hint = String.valueOf(e.getContext()).contains("alias")
                            || e.getProblem().contains("alias")
                    ? "; put quotes around a pattern that starts with *"
                    : "";
            throw new ConfigException(file + ":" + line + ": not valid YAML: " + e.getProblem() + hint);
        } catch (YamlEngineException e) {
            throw new ConfigException(file + ": not valid YAML: " + e.getMessage());
        } catch (StackOverflowError e) {
            throw new ConfigException(file + ": not valid settings: nested too deeply");
        }
    }

    boolean isAbsent() {
        return node == null
                || (node instanceof ScalarNode scalar
                        && scalar.isPlain()
                        && Set.of("", "~", "null").contains(scalar.getValue()));
    }

    /** Refuses a key with nothing after it, which is an unfinished line or an unset template variable. */
    YamlNode notBlank(String name) {
        if (node instanceof ScalarNode scalar && scalar.getValue().isBlank()) {
            throw error(name + " has no value; give it one, or remove the key");
        }
        return this;
    }

    boolean isQuoted() {
        return node instanceof ScalarNode scalar && !scalar.isPlain();
    }

    boolean isScalar() {
        return node instanceof ScalarNode;
    }

    String text() {
        if (isAbsent()) {
            return "";
        }
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue().strip();
        }
        throw error("expected a single value here");
    }

    /** A path, relative to this file's directory. */
    Path path() {
        return file.resolveSibling(text());
    }

    /** The items of a list. A single item may stand without its dash. */
    List<YamlNode> items() {
        if (node instanceof SequenceNode list) {
            return list.getValue().stream()
                    .map(item -> new YamlNode(file, item))
                    .toList();
        }
        return isAbsent() ? List.of() : List.of(this);
    }

    /** The entries of a mapping whose keys the user chooses. */
    Map<String, YamlNode> entries() {
        return entries(YamlNode::text);
    }

    /** The entries of a mapping with fixed keys, matched whatever their letter case and with dashes for underscores. */
    Section section(Collection<String> valid) {
        return new Section(entries(key -> key.oneOf("key", valid)));
    }

    /** This value as one of the given names, or an error that offers the nearest. */
    String oneOf(String what, Collection<String> valid) {
        String name = text().toLowerCase(Locale.ROOT).replaceAll("[- ]+", "_");
        if (valid.contains(name)) {
            return name;
        }
        throw error("unknown " + what + " \"" + Printable.of(text()) + "\"; the nearest valid " + what + " is \""
                + Spelling.nearest(name, valid) + "\"");
    }

    private Map<String, YamlNode> entries(Function<YamlNode, String> naming) {
        Map<String, YamlNode> entries = new LinkedHashMap<>();
        if (isAbsent()) {
            return entries;
        }
        if (!(node instanceof MappingNode mapping)) {
            throw error("expected \"key: value\" lines here, with a plain space after each colon, not a no-break one");
        }
        for (NodeTuple tuple : mapping.getValue()) {
            YamlNode key = new YamlNode(file, tuple.getKeyNode());
            if (entries.put(naming.apply(key), new YamlNode(file, tuple.getValueNode())) != null) {
                throw key.error("\"" + Printable.of(key.text()) + "\" is given twice");
            }
        }
        return entries;
    }

    boolean flag(String name) {
        return Quantities.flag(text()).orElseThrow(() -> error(name + " must be true or false"));
    }

    double quantity(String name, Unit unit) {
        return Quantities.parse(text(), unit).orElseThrow(() -> error(Quantities.problem(name, text(), unit)));
    }

    ConfigException error(String problem) {
        int line = node == null
                ? 1
                : node.getStartMark().map(mark -> mark.getLine() + 1).orElse(1);
        return new ConfigException(file + ":" + line + ": " + problem);
    }

    /** A mapping whose keys have been checked. */
    record Section(Map<String, YamlNode> entries) {
        YamlNode get(String key) {
            return entries.getOrDefault(key, EMPTY);
        }

        double quantity(String key, Unit unit, double fallback) {
            return get(key).notBlank(key).isAbsent() ? fallback : get(key).quantity(key, unit);
        }
    }
}
