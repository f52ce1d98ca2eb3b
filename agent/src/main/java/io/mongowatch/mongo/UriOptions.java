package io.mongowatch.mongo;

import static java.util.Objects.requireNonNull;

import io.mongowatch.config.ConfigException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A URI as people paste it from an application, without the options that mean nothing to the agent or would harm it.
 *
 * @param ignored the names of those, and of compressors whose library is missing
 */
record UriOptions(String uri, List<String> ignored) {
    /** Those that say where and how to connect. Time limits, pools, retries and write concerns are the agent's own. */
    private static final Pattern HONOURED =
            Pattern.compile("(?i)auth.*|gssapi.*|tls.*|ssl.*|srv.*|replicaSet|directConnection|loadBalanced"
                    + "|readPreference.*|maxStalenessSeconds|compressors|zlibCompressionLevel");

    /** The asynchronous driver throws on these, and to drop them would go round the user's proxy. */
    private static final Pattern PROXY = Pattern.compile("(?i)proxy(Host|Port|Username|Password)");

    private static final Map<String, String> COMPRESSOR_CLASSES = Map.of(
            "zlib",
            "java.util.zip.Deflater",
            "zstd",
            "com.github.luben.zstd.Zstd",
            "snappy",
            "org.xerial.snappy.Snappy");

    static UriOptions of(String pasted) {
        String[] halves = pasted.split("\\?", 2);
        List<String> kept = new ArrayList<>();
        List<String> ignored = new ArrayList<>();
        for (String option : halves.length < 2 ? List.<String>of() : List.of(halves[1].split("[&;]", -1))) {
            String[] parts = option.split("=", 2);
            if (PROXY.matcher(parts[0]).matches()) {
                throw new ConfigException("the URI asks for a SOCKS proxy, which the agent's driver cannot use; remove"
                        + " the proxy options and run the agent where it reaches the servers, or forward a port");
            }
            if (parts[0].equalsIgnoreCase("compressors") && parts.length == 2) {
                Map<Boolean, List<String>> usable = Stream.of(parts[1].split(",|%2[cC]", -1))
                        .collect(Collectors.partitioningBy(UriOptions::canCompress));
                requireNonNull(usable.get(false)).stream()
                        .filter(COMPRESSOR_CLASSES::containsKey)
                        .forEach(name -> ignored.add("the compressor " + name));
                Optional.of(String.join(",", requireNonNull(usable.get(true))))
                        .filter(names -> !names.isEmpty())
                        .ifPresent(names -> kept.add("compressors=" + names));
            } else if (parts.length == 2
                    && parts[0].matches("[A-Za-z]+")
                    && !HONOURED.matcher(parts[0]).matches()) {
                ignored.add(parts[0]);
            } else if (!option.isEmpty()) {
                kept.add(option);
            }
        }
        return new UriOptions(halves[0] + (kept.isEmpty() ? "" : "?" + String.join("&", kept)), List.copyOf(ignored));
    }

    private static boolean canCompress(String name) {
        return COMPRESSOR_CLASSES.containsKey(name)
                && ClassLoader.getSystemResource(COMPRESSOR_CLASSES.get(name).replace('.', '/') + ".class") != null;
    }

    @Override
    public String toString() {
        return "[uri]";
    }
}
