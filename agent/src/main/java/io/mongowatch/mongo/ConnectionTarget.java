package io.mongowatch.mongo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.mongodb.ConnectionString;
import com.mongodb.MongoCredential;
import com.mongodb.MongoException;
import com.mongodb.ReadPreference;
import io.mongowatch.config.ConfigException;
import io.mongowatch.config.MongoSettings;
import io.mongowatch.config.TextFile;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The URI, logins and TLS files as they read at one moment. Comparing two shows whether a secret was rotated. */
final class ConnectionTarget {
    private static final Pattern PEM_OPTION =
            Pattern.compile("(?i)(?<=[?&])(tlsCAFile|tlsCertificateKeyFile)=([^&]*)&?");
    private static final Pattern USER_INFO = Pattern.compile("^(mongodb(?:\\+srv)?://)([^@]*@)?");

    private static final int MAX_STALENESS_SECONDS = 120;

    private final ConnectionString uri;
    private final List<String> ignored;
    private final @Nullable MongoCredential login;
    private final @Nullable MongoCredential shardLogin;
    private final String ca;
    private final String certificateKey;
    private final List<String> inputs;

    /** Reads and checks the settings. Errors never quote the URI, since any part of a malformed one may be password. */
    ConnectionTarget(MongoSettings settings) {
        String text = settings.uri().read();
        Map<String, Path> files = new HashMap<>();
        PEM_OPTION
                .matcher(text)
                .results()
                .forEach(option ->
                        files.put(option.group(1).toLowerCase(Locale.ROOT), Path.of(decode(option.group(2)))));
        ca = pem(settings.caFile(), files.get("tlscafile"));
        certificateKey = pem(settings.certificateKeyFile(), files.get("tlscertificatekeyfile"));
        String user = settings.user().read();
        String password = settings.password().readPassword();
        String shardUser = settings.shardUser().read();
        String shardPassword = settings.shardPassword().readPassword();
        inputs = List.of(text, user, password, shardUser, shardPassword, ca, certificateKey);
        UriOptions options = UriOptions.of(withLogin(PEM_OPTION.matcher(text).replaceAll(""), user, password));
        uri = parse(options.uri());
        ignored = options.ignored();
        login = uri.getCredential();
        if (shardUser.isEmpty() != shardPassword.isEmpty()) {
            throw new ConfigException("MONGODB_SHARD_USER and MONGODB_SHARD_PASSWORD go together");
        }
        shardLogin = shardUser.isEmpty()
                ? login
                : MongoCredential.createCredential(shardUser, "admin", shardPassword.toCharArray());
    }

    ConnectionString uri() {
        return uri;
    }

    @Nullable
    MongoCredential login(boolean shardLocal) {
        return shardLocal ? shardLogin : login;
    }

    /** Without a preference in the URI, bulk reads go to a secondary that is not far behind. */
    ReadPreference bulkPreference() {
        return requireNonNullElse(
                uri.getReadPreference(), ReadPreference.secondaryPreferred(MAX_STALENESS_SECONDS, TimeUnit.SECONDS));
    }

    /** The options of the URI that have no effect. */
    List<String> ignored() {
        return ignored;
    }

    boolean isAtlas() {
        return uri.getHosts().stream().anyMatch(host -> host.matches("(?i).*\\.mongodb(gov)?\\.net(:\\d+)?"));
    }

    /** The one address in the URI, if it has only one and names no replica set. */
    Optional<String> onlySeed() {
        return uri.getHosts().size() == 1 && !uri.isSrvProtocol() && uri.getRequiredReplicaSetName() == null
                ? Optional.of(uri.getHosts().get(0))
                : Optional.empty();
    }

    String ca() {
        return ca;
    }

    String certificateKey() {
        return certificateKey;
    }

    boolean sameAs(ConnectionTarget other) {
        return inputs.equals(other.inputs);
    }

    private static String pem(@Nullable Path flag, @Nullable Path option) {
        Path file = flag != null ? flag : option;
        return file == null ? "" : TextFile.read(file);
    }

    private static String withLogin(String text, String user, String password) {
        Matcher start = USER_INFO.matcher(text);
        if (!start.find()) {
            throw new ConfigException("the MongoDB URI must start with mongodb:// or mongodb+srv://");
        }
        String[] given =
                requireNonNullElse(start.group(2), "@").replace("@", "").split(":", 2);
        if (given.length > 1
                && Pattern.compile("[/?#:\\[\\]]").matcher(given[1]).find()) {
            throw malformed();
        }
        if (text.substring(start.end()).split("\\?", 2)[0].contains("@")) {
            throw malformed();
        }
        if (user.isEmpty() && password.isEmpty()) {
            return text;
        }
        String name = user.isEmpty() ? given[0] : encode(user);
        String secret = password.isEmpty() && given.length > 1 ? given[1] : encode(password);
        if (name.isEmpty()) {
            throw new ConfigException("MONGODB_PASSWORD is set, but no user is given");
        }
        return start.group(1) + name + (secret.isEmpty() ? "" : ":" + secret) + "@" + text.substring(start.end());
    }

    private static ConnectionString parse(String text) {
        ConnectionString parsed;
        try {
            parsed = new ConnectionString(text);
        } catch (IllegalArgumentException e) {
            throw malformed();
        } catch (MongoException e) {
            throw new ServerError(ServerError.UNREACHABLE, "the DNS records of the mongodb+srv URI cannot be read");
        }
        if (Boolean.TRUE.equals(parsed.isLoadBalanced())) {
            throw new ConfigException("loadBalanced=true is not supported: a cursor must stay on one mongos,"
                    + " so name the routers themselves; on Atlas use the Legacy SRV Connection string");
        }
        return parsed;
    }

    private static ConfigException malformed() {
        return new ConfigException("the MongoDB URI is not valid; check its hosts and options, and"
                + " percent-encode any of : / ? # [ ] @ % in the password, or give it in MONGODB_PASSWORD");
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    private static String decode(String text) {
        try {
            return java.net.URLDecoder.decode(text, UTF_8);
        } catch (IllegalArgumentException e) {
            throw malformed();
        }
    }
}
