package io.mongowatch.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The content of {@code --web.config.file}: the part of the exporter-toolkit format that the agent implements.
 *
 * @param users bcrypt hashes by user name; empty means no login
 * @param headers added to every response
 */
public record WebSecurity(@Nullable Tls tls, Map<String, String> users, Map<String, String> headers) {
    public static final WebSecurity NONE = new WebSecurity(null, Map.of(), Map.of());

    private static final List<String> TLS_KEYS =
            List.of("cert_file", "key_file", "client_ca_file", "client_auth_type", "min_version", "max_version");
    private static final List<String> UNSUPPORTED = List.of(
            "cert",
            "key",
            "client_ca",
            "client_allowed_sans",
            "cipher_suites",
            "curve_preferences",
            "prefer_server_cipher_suites",
            "rate_limit");
    private static final List<String> HEADERS = List.of(
            "content_security_policy",
            "strict_transport_security",
            "x_frame_options",
            "x_content_type_options",
            "x_xss_protection");
    private static final List<String> VERSIONS = List.of("tls12", "tls13");
    private static final Pattern BCRYPT = Pattern.compile("\\$2[aby]\\$\\d\\d\\$[./A-Za-z0-9]{53}");

    /** The server's files, and the CA for client certificates if those are asked for. */
    public record Tls(
            Path certificate, Path key, @Nullable Path clientCa, boolean clientRequired, Set<String> protocols) {
        public Pem read() {
            return new Pem(
                    TextFile.read(certificate),
                    new Secret(TextFile.read(key), null),
                    clientCa == null ? "" : TextFile.read(clientCa));
        }
    }

    /** What those files hold at one moment. */
    public record Pem(String certificate, Secret key, String clientCa) {}

    static WebSecurity read(Path file) {
        YamlNode.Section root =
                supported(YamlNode.read(file), List.of("tls_server_config", "http_server_config", "basic_auth_users"));
        if (root.entries().isEmpty()) {
            throw new ConfigException(
                    file + ": the file is empty; to serve with no TLS and no login, leave out --web.config.file");
        }
        Map<String, String> users = new HashMap<>();
        root.get("basic_auth_users").notBlank("basic_auth_users").entries().forEach((user, hash) -> {
            if (!BCRYPT.matcher(hash.text()).matches()) {
                throw hash.error("expected a bcrypt hash, as made by htpasswd -nBC 10");
            }
            users.put(user, hash.text());
        });
        Map<String, String> headers = new HashMap<>();
        supported(root.get("http_server_config"), List.of("http2", "headers"))
                .get("headers")
                .section(HEADERS)
                .entries()
                .forEach((name, value) -> headers.put(name.replace('_', '-'), headerValue(name, value)));
        YamlNode tls = root.get("tls_server_config").notBlank("tls_server_config");
        return new WebSecurity(tls.isAbsent() ? null : tls(tls), users, headers);
    }

    /** A browser ignores a value that it does not know, and the protection would be lost without a word. */
    private static String headerValue(String name, YamlNode node) {
        String value = node.text();
        if (!value.matches("[ -~]+")) {
            throw node.error(name.replace('_', '-') + " needs a value of plain ASCII, on one line");
        }
        return switch (name) {
            case "x_frame_options" -> node.oneOf("value", List.of("deny", "sameorigin"));
            case "x_content_type_options" -> node.oneOf("value", List.of("nosniff"));
            default -> value;
        };
    }

    private static Tls tls(YamlNode node) {
        YamlNode.Section tls = supported(node, TLS_KEYS);
        if (tls.get("cert_file").isAbsent() || tls.get("key_file").isAbsent()) {
            throw node.error("tls_server_config needs cert_file and key_file");
        }
        YamlNode clientAuth = tls.get("client_auth_type");
        String mode = clientAuth.isAbsent()
                ? "noclientcert"
                : clientAuth.oneOf(
                        "client_auth_type",
                        List.of("noclientcert", "verifyclientcertifgiven", "requireandverifyclientcert"));
        YamlNode clientCa = tls.get("client_ca_file");
        if (clientCa.isAbsent() != mode.equals("noclientcert")) {
            throw node.error("client_ca_file and a client_auth_type that verifies certificates go together");
        }
        int lowest = version(tls.get("min_version"), 0);
        int highest = version(tls.get("max_version"), 1);
        if (lowest > highest) {
            throw node.error("min_version is above max_version");
        }
        Tls files = new Tls(
                tls.get("cert_file").path(),
                tls.get("key_file").path(),
                clientCa.isAbsent() ? null : clientCa.path(),
                mode.startsWith("require"),
                Set.copyOf(List.of("TLSv1.2", "TLSv1.3").subList(lowest, highest + 1)));
        // A file that is missing is reported with the other mistakes in the settings.
        files.read();
        return files;
    }

    private static int version(YamlNode node, int fallback) {
        return node.isAbsent() ? fallback : VERSIONS.indexOf(node.oneOf("version", VERSIONS));
    }

    /** Ignoring a security key would leave the user less safe than they believe. */
    private static YamlNode.Section supported(YamlNode node, List<String> valid) {
        node.entries().forEach((key, value) -> {
            if (UNSUPPORTED.contains(key)) {
                throw value.error("mongowatch does not implement \"" + key + "\"; remove it, or put a proxy in front");
            }
        });
        return node.section(valid);
    }
}
