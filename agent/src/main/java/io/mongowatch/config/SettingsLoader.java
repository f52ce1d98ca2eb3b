package io.mongowatch.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Printable;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Merges flags, the environment and the settings file, in that order of precedence. A cluster's own entry comes before
 * all.
 */
public final class SettingsLoader {
    private static final Pattern ADDRESS = Pattern.compile("(?:\\[(.+)]|([^:]*)):(\\d{1,5})");

    private static final int MAX_FOLDER = 200;

    private final Map<Option, List<String>> flags;
    private final Map<String, String> environment;
    private final SettingsFile file;

    private SettingsLoader(Map<Option, List<String>> flags, Map<String, String> environment, SettingsFile file) {
        this.flags = flags;
        this.environment = environment;
        this.file = file;
    }

    /** Reads every file afresh, so a reload is another call. */
    public static Settings load(
            Map<Option, List<String>> flags, Map<String, String> environment, List<DetectorSpec> detectors) {
        flags.forEach((option, values) -> {
            if (!option.isRepeatable() && Set.copyOf(values).size() > 1) {
                throw new ConfigException(option.flag() + " is given more than once, with different values; keep one");
            }
        });
        List<String> named = flags.get(Option.CONFIG_FILE);
        YamlNode root = named == null ? YamlNode.EMPTY : YamlNode.read(Path.of(named.get(0)));
        SettingsLoader top = new SettingsLoader(flags, environment, new SettingsFile(root, detectors));
        if (top.text(Option.CLUSTER_NAME).isEmpty()) {
            throw top.invalid(Option.CLUSTER_NAME, "a name");
        }
        return top.settings(
                top.text(Option.CLUSTER_NAME), top.mongo(top.uri(), true), top.path(Option.STATE_DIR), top.clusters());
    }

    private List<Settings> clusters() {
        List<Settings> clusters = new ArrayList<>();
        Set<String> names = new HashSet<>();
        Set<Path> directories = new HashSet<>();
        for (SettingsFile.Entry entry : file.clusters()) {
            Map<Option, List<String>> inherited = new HashMap<>(flags);
            inherited.keySet().removeIf(entry.file()::setsItself);
            boolean ownSecrets = entry.file().setsItself(Option.SECRETS_DIR);
            Settings cluster =
                    new SettingsLoader(inherited, ownSecrets ? Map.of() : environment, entry.file()).cluster(entry);
            Path directory = cluster.stateDir();
            if (!names.add(entry.name().toLowerCase(Locale.ROOT))) {
                throw entry.node()
                        .error("two clusters are named " + Printable.of(entry.name())
                                + "; their alerts would be merged");
            }
            if (directory != null && !directories.add(directory.toAbsolutePath().normalize())) {
                throw entry.node().error("two clusters have the same state.dir; give each its own");
            }
            clusters.add(cluster);
        }
        return clusters;
    }

    /** The address is never inherited, or an entry that lacks one would show another cluster's health as its own. */
    private Settings cluster(SettingsFile.Entry entry) {
        String folder = URLEncoder.encode(entry.name(), UTF_8).replaceFirst("^\\.", "%2E");
        if (folder.length() > MAX_FOLDER || !Printable.of(entry.name()).equals(entry.name())) {
            throw entry.node().error("a cluster's name must be printable, and shorter");
        }
        Path secrets = file.setsItself(Option.SECRETS_DIR) ? path(Option.SECRETS_DIR) : null;
        Secret uri = secrets == null ? new Secret("", null) : secret(Option.MONGODB_URI);
        if (!uri.isGiven() && file.setsItself(Option.MONGODB_URI)) {
            uri = new Secret(text(Option.MONGODB_URI), null);
        } else if (!uri.isGiven() && secrets != null) {
            uri = new Secret("", secrets.resolve("uri"));
        } else if (!uri.isGiven()) {
            throw entry.node().error(entry.name() + " needs its own mongodb.uri, or a secrets.dir with the file uri");
        }
        Path state = path(Option.STATE_DIR);
        return settings(
                entry.name(),
                mongo(uri, secrets != null || !uri.literal().contains("@")),
                state == null || file.setsItself(Option.STATE_DIR)
                        ? state
                        : state.resolve("clusters").resolve(folder),
                List.of());
    }

    private Settings settings(String name, MongoSettings mongo, @Nullable Path stateDir, List<Settings> clusters) {
        Matcher address = ADDRESS.matcher(text(Option.LISTEN_ADDRESS));
        if (!address.matches() || Integer.parseInt(address.group(3)) > 65_535) {
            throw invalid(Option.LISTEN_ADDRESS, "HOST:PORT, such as 127.0.0.1:19216");
        }
        String host = requireNonNullElse(address.group(1), address.group(2));
        Path webConfig = path(Option.WEB_CONFIG_FILE);
        return new Settings(
                mongo,
                host.isEmpty() ? "0.0.0.0" : host,
                Integer.parseInt(address.group(3)),
                webConfig == null ? WebSecurity.NONE : WebSecurity.read(webConfig),
                url(Option.EXTERNAL_URL, text(Option.EXTERNAL_URL)),
                url(Option.GRAFANA_URL, text(Option.GRAFANA_URL)),
                stateDir,
                name,
                Settings.RoleMode.valueOf(
                        choice(Option.CLUSTER_ROLE, "auto", "on", "off").toUpperCase(Locale.ROOT)),
                values(Option.ALERTMANAGER_URL).stream()
                        .filter(value -> !value.isBlank())
                        .map(value -> URI.create(url(Option.ALERTMANAGER_URL, value)))
                        .toList(),
                Quantities.flag(text(Option.REDACT)).orElseThrow(() -> invalid(Option.REDACT, "true or false")),
                choice(Option.LOG_LEVEL, "debug", "info", "warn", "error"),
                choice(Option.LOG_FORMAT, "text", "json").equals("json"),
                file.tuning(streamMode()),
                clusters);
    }

    private FeedSettings.Mode streamMode() {
        if (!flags.containsKey(Option.STREAM_MODE)) {
            return file.streamMode();
        }
        String given = text(Option.STREAM_MODE).replace('-', '_');
        return Labelled.find(FeedSettings.Mode.values(), given)
                .orElseThrow(() -> invalid(Option.STREAM_MODE, "one of per_shard, merged, oplog"));
    }

    /** A login that is only a fleet's default does not replace the one in a cluster's own URI. */
    private MongoSettings mongo(Secret uri, boolean takesLogins) {
        Function<Option, Secret> login = option -> takesLogins ? secret(option) : new Secret("", null);
        return new MongoSettings(
                uri,
                login.apply(Option.MONGODB_USER),
                login.apply(Option.MONGODB_PASSWORD),
                login.apply(Option.SHARD_USER),
                login.apply(Option.SHARD_PASSWORD),
                path(Option.TLS_CA_FILE),
                path(Option.TLS_CERTIFICATE_KEY_FILE),
                memberAddresses());
    }

    /**
     * The environment wins over the directory. systemd puts the credential's name before each file's, which is allowed
     * for.
     */
    private Secret secret(Option option) {
        Secret given = Secret.from(environment, option);
        Path directory = path(Option.SECRETS_DIR);
        if (given.isGiven() || directory == null) {
            return given;
        }
        // The secrets of one cluster of a fleet may come late, and must not keep the others from being watched.
        boolean mayComeLate = file.setsItself(Option.SECRETS_DIR);
        if (!Files.isDirectory(directory) && !mayComeLate) {
            throw invalid(Option.SECRETS_DIR, "a directory");
        }
        String name = option.variable()
                .substring("MONGODB_".length())
                .toLowerCase(Locale.ROOT)
                .replace('_', '-');
        return Stream.of(name, "mongodb_" + name)
                .map(directory::resolve)
                .filter(Files::exists)
                .findFirst()
                .or(() -> Optional.of(directory.resolve(name))
                        .filter(awaited -> mayComeLate && option != Option.MONGODB_URI))
                .map(found -> new Secret("", found, mayComeLate && option != Option.MONGODB_URI))
                .orElse(given);
    }

    private Map<String, String> memberAddresses() {
        Map<String, String> addresses = new HashMap<>();
        for (String value : values(Option.MEMBER_ADDRESS)) {
            List<String> sides = Stream.of(value.toLowerCase(Locale.ROOT).split("=", -1))
                    .map(String::strip)
                    .toList();
            if (sides.size() == 2
                    && sides.stream().allMatch(side -> ADDRESS.matcher(side).matches())) {
                addresses.put(sides.get(0), sides.get(1));
            } else if (!value.isBlank()) {
                throw invalid(Option.MEMBER_ADDRESS, "NAME:PORT=HOST:PORT, such as db-1.db:27017=127.0.0.1:27018");
            }
        }
        return addresses;
    }

    private Secret uri() {
        if (!flags.containsKey(Option.MONGODB_URI)) {
            Secret given = secret(Option.MONGODB_URI);
            if (given.isGiven()) {
                return given;
            }
        }
        return new Secret(text(Option.MONGODB_URI), null);
    }

    private List<String> values(Option option) {
        List<String> given = flags.get(option);
        if (given != null) {
            return given;
        }
        YamlNode node = file.option(option);
        if (!option.defaultValue().isEmpty()) {
            node.notBlank(option.fileKey());
        }
        if (node.isAbsent()) {
            return List.of(option.defaultValue());
        }
        return option.isRepeatable() ? node.items().stream().map(YamlNode::text).toList() : List.of(node.text());
    }

    private String text(Option option) {
        return values(option).get(0).strip();
    }

    private @Nullable Path path(Option option) {
        if (text(option).isEmpty()) {
            return null;
        }
        return flags.containsKey(option)
                ? Path.of(text(option))
                : file.option(option).path();
    }

    private String choice(Option option, String... allowed) {
        String value = text(option).toLowerCase(Locale.ROOT);
        if (!List.of(allowed).contains(value)) {
            throw invalid(option, "one of " + String.join(", ", allowed));
        }
        return value;
    }

    private String url(Option option, String value) {
        if (value.isEmpty()) {
            return value;
        }
        String expected = "an http:// or https:// address";
        try {
            URI uri = new URI(value.strip());
            if (uri.getHost() == null || !Set.of("http", "https").contains(String.valueOf(uri.getScheme()))) {
                throw invalid(option, expected);
            }
            return uri.toString().replaceAll("/+$", "");
        } catch (URISyntaxException e) {
            throw invalid(option, expected);
        }
    }

    /** The value is not repeated, because an address may carry a password. */
    private ConfigException invalid(Option option, String expected) {
        return flags.containsKey(option)
                ? new ConfigException(option.flag() + " must be " + expected)
                : file.option(option).error(option.fileKey() + " must be " + expected);
    }
}
