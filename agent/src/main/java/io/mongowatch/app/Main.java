package io.mongowatch.app;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Option;
import io.mongowatch.config.Quantities;
import io.mongowatch.config.Settings;
import io.mongowatch.config.SettingsLoader;
import io.mongowatch.detect.Detectors;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import io.mongowatch.mongo.LinkageWatch;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.offline.Unreadable;
import io.mongowatch.output.Build;
import java.nio.file.InvalidPathException;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The command line. Every failure ends in one line on standard error and exit code 3. */
public final class Main {
    static final int FAILED = 3;
    private static final List<Option> CONNECTION = List.of(
            Option.MONGODB_URI,
            Option.TLS_CA_FILE,
            Option.TLS_CERTIFICATE_KEY_FILE,
            Option.MEMBER_ADDRESS,
            Option.SECRETS_DIR,
            Option.CONFIG_FILE,
            Option.CLUSTER_NAME,
            Option.STREAM_MODE,
            Option.REDACT,
            Option.LOG_LEVEL,
            Option.LOG_FORMAT);
    private static final String EXAMPLES = """

      Examples:
        mongowatch check --mongodb.uri mongodb://mongos:27017 --for 2m
        mongowatch check --mongodb.uri mongodb://mongos:27017 --until-done --format html > audit.html
        mongowatch --mongodb.uri mongodb://mongos:27017 --cluster.name prod
        mongowatch postmortem /var/lib/mongodb/diagnostic.data /var/log/mongodb --since 12h
        mongowatch shard-key shop.orders '{_id: 1}' '{user_id: "hashed"}'
        mongowatch grants

      Logins come from MONGODB_USER and MONGODB_PASSWORD, and for shard members from MONGODB_SHARD_USER and
      MONGODB_SHARD_PASSWORD. Each of these, and MONGODB_URI, also has a _FILE form.""";

    private Main() {}

    public static void main(String[] args) {
        int code;
        try {
            code = run(commandLine().parseArgs(args));
        } catch (CommandLine.ParameterException e) {
            code = fail(withoutValues(e) + "; see mongowatch --help");
        } catch (ConfigException | Unreadable e) {
            code = fail(e.getMessage());
        } catch (InvalidPathException e) {
            code = fail("a file name is not valid: " + e.getReason());
        } catch (ServerError e) {
            code = fail("cannot read the cluster: " + e.reason());
        }
        System.exit(code);
    }

    /** The parser quotes the argument that it stumbled on, which could be a URI with its password. */
    private static String withoutValues(CommandLine.ParameterException e) {
        return e instanceof CommandLine.UnmatchedArgumentException unmatched
                        && !unmatched.getUnmatched().isEmpty()
                ? "unknown argument " + withoutLogin(unmatched.getUnmatched().get(0))
                : String.valueOf(e.getMessage()).replaceAll("(?s)('[^'=:@]*[=:@]).*", "$1...'");
    }

    private static String withoutLogin(String argument) {
        return argument.replaceAll("(?s)([=:@]).*", "$1...");
    }

    private static int fail(@Nullable String message) {
        System.err.println("mongowatch: " + Printable.of(String.valueOf(message)));
        return FAILED;
    }

    private static int run(CommandLine.ParseResult parsed) {
        if (CommandLine.printHelpIfRequested(parsed)) {
            return 0;
        }
        CommandLine.ParseResult command = parsed.hasSubcommand() ? parsed.subcommand() : parsed;
        String name = command.commandSpec().name();
        if (name.equals("grants")) {
            boolean oplog = command.hasMatchedOption("--oplog");
            System.out.print(command.hasMatchedOption("--atlas") ? Grants.forAtlas(oplog) : Grants.script(oplog));
            return 0;
        }
        Map<Option, List<String>> flags = new EnumMap<>(Option.class);
        for (Option option : Option.values()) {
            // A flag may stand before the command's name, after it, or both.
            List<String> values = parsed.asCommandLineList().stream()
                    .map(CommandLine::getParseResult)
                    .filter(level -> !option.flag().isEmpty() && level.hasMatchedOption(option.flag()))
                    .flatMap(level -> values(level, option).stream())
                    .toList();
            if (!values.isEmpty()) {
                flags.put(option, values);
            }
        }
        Supplier<Settings> loader = () -> SettingsLoader.load(flags, System.getenv(), Detectors.specs());
        Settings settings = loader.get();
        boolean oneShot = List.of("check", "shard-key", "postmortem").contains(name);
        Logging.configure(
                oneShot && !flags.containsKey(Option.LOG_LEVEL) ? "error" : settings.logLevel(), settings.jsonLog());
        LinkageWatch.install();
        return switch (name) {
            case "check" ->
                new Check(
                                chosen(settings, flags),
                                new CheckOptions(
                                        quantity(command, "--for", "60s", SECONDS),
                                        quantity(command, "--since", "0s", SECONDS),
                                        command.matchedOptionValue("--until-done", false),
                                        command.matchedOptionValue("--fail-on-unknown", false),
                                        checkFormat(command)))
                        .run();
            case "shard-key" ->
                ShardKeyCommand.run(
                        only(chosen(settings, flags)),
                        command.matchedPositionalValue(0, ""),
                        command.commandSpec().positionalParameters().get(1).getValue(),
                        wholeNumber(command, "--sample", "100000"),
                        wholeNumber(command, "--shards", "0"),
                        quantity(command, "--watch", "0s", SECONDS),
                        isJson(command));
            case "postmortem" ->
                PostmortemCommand.run(
                        only(chosen(settings, flags)),
                        command.matchedPositionalValue(0, List.<String>of()),
                        command.matchedOptionValue("--since", ""),
                        command.matchedOptionValue("--until", ""),
                        checkFormat(command));
            default -> new Agent(settings, loader).run();
        };
    }

    /** Of a fleet, a command takes the one cluster that {@code --cluster.name} names. */
    private static Settings chosen(Settings settings, Map<Option, List<String>> flags) {
        return !flags.containsKey(Option.CLUSTER_NAME)
                ? settings
                : settings.watched().stream()
                        .filter(cluster -> cluster.clusterName().equals(settings.clusterName()))
                        .findFirst()
                        .orElseThrow(() ->
                                new ConfigException("--cluster.name must be one of the clusters in the settings file"));
    }

    private static Settings only(Settings settings) {
        if (settings.watched().size() > 1) {
            throw new ConfigException("the settings file lists several clusters; choose one with --cluster.name");
        }
        return settings.watched().get(0);
    }

    private static List<String> values(CommandLine.ParseResult level, Option option) {
        return option.placeholder().isEmpty()
                ? List.of(String.valueOf(level.matchedOptionValue(option.flag(), false)))
                : level.matchedOption(option.flag()).getValue();
    }

    private static double quantity(CommandLine.ParseResult command, String flag, String fallback, Unit unit) {
        String text = command.matchedOptionValue(flag, fallback);
        return Quantities.parse(text, unit)
                .orElseThrow(() -> new ConfigException(Quantities.problem(flag, withoutLogin(text), unit)));
    }

    private static int wholeNumber(CommandLine.ParseResult command, String flag, String fallback) {
        double value = quantity(command, flag, fallback, COUNT);
        if (value != Math.rint(value)) {
            throw new ConfigException(flag + " must be a whole number");
        }
        return (int) value;
    }

    private static CheckOptions.Format checkFormat(CommandLine.ParseResult command) {
        String typed = command.matchedOptionValue("--format", "text");
        return Labelled.find(CheckOptions.Format.values(), typed)
                .orElseThrow(() -> new ConfigException("--format must be text, json, html or markdown"));
    }

    private static boolean isJson(CommandLine.ParseResult command) {
        String format = command.matchedOptionValue("--format", "text").toLowerCase(Locale.ROOT);
        if (!format.equals("text") && !format.equals("json")) {
            throw new ConfigException("--format must be text or json");
        }
        return format.equals("json");
    }

    private static CommandLine commandLine() {
        List<Option> all = List.of(Option.values());
        CommandSpec root = command(
                        "Finds the document, key or operation behind trouble in a MongoDB cluster. It only reads.", all)
                .name("mongowatch");
        root.usageMessage().footer(EXAMPLES.split("\n"));
        root.addSubcommand("run", command("Watches and serves. This is the default.", all));
        root.addSubcommand(
                "check",
                command(
                                "Watches for a while and reports. Exits 2 on a critical finding,"
                                        + " 1 on a warning, 3 if it cannot read the cluster.",
                                CONNECTION)
                        .addOption(option("--for", "TIME", "How long to watch. Default: 60s."))
                        .addOption(option(
                                "--since", "TIME", "Also replays this much of the past from the oplog, such as 3d."))
                        .addOption(flag(
                                "--until-done", "Goes on until every document of every collection has been examined."))
                        .addOption(flag(
                                "--fail-on-unknown",
                                "Exits 3 if something could not be judged, and nothing worse was found."))
                        .addOption(option("--format", "text|json|html|markdown", "Default: text.")));
        root.addSubcommand(
                "postmortem",
                command(
                                "Says what happened, from the servers' diagnostic.data and logs. It needs no server.",
                                List.of(Option.CONFIG_FILE, Option.CLUSTER_NAME, Option.REDACT, Option.LOG_LEVEL))
                        .addPositional(PositionalParamSpec.builder()
                                .index("0..*")
                                .arity("1..*")
                                .paramLabel("PATH")
                                .type(List.class)
                                .auxiliaryTypes(String.class)
                                .required(true)
                                .description("A directory, a file or an archive.")
                                .build())
                        .addOption(option("--since", "TIME", "Such as 2026-03-01T02:30Z, or 12h for so long ago."))
                        .addOption(option("--until", "TIME", "The same. A time without a zone is UTC."))
                        .addOption(option("--format", "text|json|html|markdown", "Default: text.")));
        root.addSubcommand(
                "shard-key",
                command("Compares candidate shard keys on a sample, changing nothing.", CONNECTION)
                        .addPositional(PositionalParamSpec.builder()
                                .index("0")
                                .paramLabel("DB.COLLECTION")
                                .type(String.class)
                                .required(true)
                                .build())
                        .addPositional(PositionalParamSpec.builder()
                                .index("1..*")
                                .arity("1..*")
                                .paramLabel("KEY")
                                .type(List.class)
                                .auxiliaryTypes(String.class)
                                .required(true)
                                .description("A key as in mongosh, in quotes.")
                                .build())
                        .addOption(option(
                                "--watch",
                                "DURATION",
                                "Watches the operations for this long, to say which would scatter."))
                        .addOption(option("--sample", "N", "Documents to sample. Default: 100,000."))
                        .addOption(option(
                                "--shards", "N", "Shards to predict for. Default: the cluster's, and at least 2."))
                        .addOption(option("--format", "text|json", "Default: text.")));
        root.addSubcommand(
                "grants",
                command("Prints the least-privilege role and users to create.", List.of())
                        .addOption(flag("--oplog", "Adds what --stream.mode oplog needs."))
                        .addOption(flag(
                                "--atlas",
                                "Says what to create in Atlas, which does not let you make roles in mongosh.")));
        return new CommandLine(root)
                .setExpandAtFiles(false)
                .setTrimQuotes(false)
                .setUsageHelpWidth(110)
                .setUsageHelpLongOptionsMaxWidth(44);
    }

    private static CommandSpec command(String description, List<Option> options) {
        Build build = Build.current();
        CommandSpec spec = CommandSpec.create()
                .version("mongowatch " + build.version() + " (commit " + build.commit() + ")")
                .interpolateVariables(false);
        spec.usageMessage().description(description).abbreviateSynopsis(true).sortOptions(false);
        options.stream().filter(option -> !option.flag().isEmpty()).forEach(option -> {
            OptionSpec.Builder flag = OptionSpec.builder(option.flag())
                    .description(option.help()
                            + (option.defaultValue().isEmpty() ? "" : " Default: " + option.defaultValue() + "."));
            spec.addOption((option.placeholder().isEmpty()
                            ? flag.type(boolean.class)
                            : flag.type(List.class).auxiliaryTypes(String.class).paramLabel(option.placeholder()))
                    .build());
        });
        // The library's own help options have variables for names, which show as such with interpolation off.
        return spec.addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .description("Show this help and exit.")
                        .build())
                .addOption(OptionSpec.builder("-V", "--version")
                        .versionHelp(true)
                        .description("Show the version and exit.")
                        .build());
    }

    private static OptionSpec flag(String name, String help) {
        return OptionSpec.builder(name).type(boolean.class).description(help).build();
    }

    private static OptionSpec option(String name, String label, String help) {
        return OptionSpec.builder(name)
                .type(String.class)
                .paramLabel(label)
                .description(help)
                .build();
    }
}
