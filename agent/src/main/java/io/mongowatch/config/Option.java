package io.mongowatch.config;

/** Every setting that a flag or the environment can give. Help, parsing and the reference all come from this table. */
public enum Option {
    MONGODB_URI(
            "mongodb.uri", "URI", "MONGODB_URI", "mongodb://127.0.0.1:27017", "The mongos or replica set to watch."),
    MONGODB_USER("", "", "MONGODB_USER", "", "The user to log in as. It replaces the one in the URI."),
    MONGODB_PASSWORD("", "", "MONGODB_PASSWORD", "", "That user's password, as typed, with no escaping."),
    SHARD_USER("", "", "MONGODB_SHARD_USER", "", "The shard-local user for shard members."),
    SHARD_PASSWORD("", "", "MONGODB_SHARD_PASSWORD", "", "The shard-local user's password."),
    TLS_CA_FILE(
            "mongodb.tls-ca-file",
            "FILE",
            "",
            "",
            "PEM certificates to trust. Turns TLS on. Same as tlsCAFile in the URI."),
    TLS_CERTIFICATE_KEY_FILE(
            "mongodb.tls-certificate-key-file",
            "FILE",
            "",
            "",
            "PEM client certificate and unencrypted key. Same as tlsCertificateKeyFile in the URI."),
    MEMBER_ADDRESS(
            "mongodb.member-address",
            "NAME:PORT=HOST:PORT",
            "",
            "",
            "Reach the member of that name at this address, such as a port forward. Repeatable."),
    SECRETS_DIR(
            "secrets.dir",
            "DIR",
            "",
            "",
            "Reads those of uri, user, password, shard-user and shard-password that are files there."),
    LISTEN_ADDRESS(
            "web.listen-address",
            "HOST:PORT",
            "",
            "127.0.0.1:19216",
            "Where to serve the page, metrics and API. :PORT means every interface."),
    WEB_CONFIG_FILE(
            "web.config.file", "FILE", "", "", "TLS and basic auth, in the Prometheus exporter-toolkit format."),
    EXTERNAL_URL(
            "web.external-url",
            "URL",
            "",
            "",
            "The address at which people reach this agent. Links in alerts start with it."),
    GRAFANA_URL("grafana.url", "URL", "", "", "Grafana's address, for dashboard links in alerts."),
    CONFIG_FILE("config.file", "FILE", "", "", "YAML settings. SIGHUP reloads it."),
    STATE_DIR("state.dir", "DIR", "", "", "Where to keep resume points and findings across restarts."),
    CLUSTER_NAME(
            "cluster.name", "NAME", "", "mongodb", "The cluster label. Give all agents of one cluster the same name."),
    CLUSTER_ROLE(
            "cluster.role",
            "auto|on|off",
            "",
            "auto",
            "Whether this agent does the cluster-wide work. With auto the agents settle on one."),
    STREAM_MODE(
            "stream.mode",
            "per_shard|merged|oplog",
            "",
            "per_shard",
            "How writes are read. The oplog is exact and far cheaper, but written values then reach the agent."),
    ALERTMANAGER_URL(
            "alertmanager.url",
            "URL",
            "",
            "",
            "Push alerts to this Alertmanager. Repeatable. Not for use beside the Prometheus rules."),
    REDACT("redact", "", "", "false", "Hide document keys, shard-key values and map keys everywhere."),
    LOG_LEVEL("log.level", "LEVEL", "", "info", "One of debug, info, warn and error."),
    LOG_FORMAT("log.format", "text|json", "", "text", "The format of the log, on standard error.");

    private final String flag;
    private final String placeholder;
    private final String variable;
    private final String defaultValue;
    private final String help;

    Option(String flag, String placeholder, String variable, String defaultValue, String help) {
        this.flag = flag;
        this.placeholder = placeholder;
        this.variable = variable;
        this.defaultValue = defaultValue;
        this.help = help;
    }

    /** The flag with its dashes, or empty for a secret, which must not show in a process list. */
    public String flag() {
        return flag.isEmpty() ? "" : "--" + flag;
    }

    /** What stands for the value in help; empty for a switch. */
    public String placeholder() {
        return placeholder;
    }

    /** The environment variable, or empty. Each also has a {@code _FILE} form. */
    public String variable() {
        return variable;
    }

    /** The dotted key in the settings file, or empty. */
    public String fileKey() {
        return this == CONFIG_FILE
                ? ""
                : flag.replace("config.file", "config_file").replace('-', '_');
    }

    boolean isRepeatable() {
        return this == ALERTMANAGER_URL || this == MEMBER_ADDRESS;
    }

    public String defaultValue() {
        return defaultValue;
    }

    public String help() {
        return help;
    }
}
