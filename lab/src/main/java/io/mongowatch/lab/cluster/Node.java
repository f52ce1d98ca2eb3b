package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.stream.Collectors.joining;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;

/** One mongod or mongos, and a direct connection to it. */
public final class Node {
    private static final String DIAGNOSTIC_DATA = "diagnostic.data";

    private final int port = Scratch.port();
    private final Path data = Scratch.directory();
    private final ChildProcess process;
    private final MongoClient client;

    Node(Path program, List<String> arguments, boolean auth, Map<String, String> environment) {
        List<String> command = new ArrayList<>(List.of(
                program.toString(),
                "--port",
                "" + port,
                "--bind_ip",
                "127.0.0.1",
                "--nounixsocket",
                "--setParameter",
                "enableTestCommands=1"));
        if (program.endsWith("mongod")) {
            command.addAll(List.of("--dbpath", data.toString()));
        } else {
            command.addAll(List.of(
                    "--setParameter", "diagnosticDataCollectionDirectoryPath=" + data.resolve(DIAGNOSTIC_DATA)));
        }
        command.addAll(arguments);
        process = new ChildProcess(command, environment);
        // With test commands on, the servers take the key file's user on admin, which mongos needs.
        client = MongoClients.create("mongodb://" + (auth ? "__system:" + Cluster.PASSWORD + "@" : "") + address()
                + "/?directConnection=true&authSource=admin&serverSelectionTimeoutMS=1000&heartbeatFrequencyMS=2000");
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public ChildProcess process() {
        return process;
    }

    /** Copies its log and its diagnostic data into a new directory, as someone does after an incident. */
    public Path copyFiles(Path directory) {
        return Await.io(() -> {
            Path metrics = Files.createDirectories(directory.resolve(DIAGNOSTIC_DATA));
            Files.writeString(directory.resolve("server.log"), process.output());
            try (Stream<Path> files = Files.list(data.resolve(DIAGNOSTIC_DATA))) {
                for (Path file :
                        files.filter(each -> !each.toString().endsWith(".temp")).toList()) {
                    Files.copy(file, metrics.resolve(file.getFileName()));
                }
            }
            return directory;
        });
    }

    public MongoClient client() {
        return client;
    }

    public Document admin(Document command) {
        return client.getDatabase("admin").runCommand(command);
    }

    public void failPoint(String name, boolean on) {
        admin(doc("configureFailPoint", name, "mode", on ? "alwaysOn" : "off"));
    }

    /** Makes the agent's commands of these names fail in the given way, until {@code failCommand} is turned off. */
    public void failAgent(List<String> commands, Document how) {
        fail(new Document(how).append("failCommands", commands).append("appName", "mongowatch"));
    }

    /** The same for a command that other servers send to this one. */
    public void failPeers(String command, Document how) {
        fail(new Document(how).append("failCommands", List.of(command)).append("failInternalCommands", true));
    }

    private void fail(Document data) {
        admin(doc("configureFailPoint", "failCommand", "mode", "alwaysOn", "data", data));
    }

    public boolean isPrimary() {
        return admin(doc("hello", 1)).getBoolean("isWritablePrimary");
    }

    public boolean isSecondary() {
        return admin(doc("hello", 1)).getBoolean("secondary");
    }

    public void awaitAnswer() {
        until(
                address() + " to answer",
                90,
                () -> !process.isAlive() || admin(doc("ping", 1)).containsKey("ok"));
        if (!process.isAlive()) {
            throw new LabException(address() + " exited: "
                    + process.output()
                            .lines()
                            .filter(line -> !line.contains("\"s\":\"I\""))
                            .limit(5)
                            .collect(joining("\n")));
        }
    }

    void close() {
        process.close();
        client.close();
        Scratch.delete(data);
    }
}
