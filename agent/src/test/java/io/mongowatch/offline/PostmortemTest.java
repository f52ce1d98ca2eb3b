package io.mongowatch.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.fasterxml.jackson.databind.JsonNode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.json.Json;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.output.api.PostmortemJson;
import io.mongowatch.output.report.PostmortemReport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** On simulated files. Real ones are read in the lab's {@code PostmortemIT}. */
class PostmortemTest {
    private static final String METRICS = "diagnostic.data/metrics.2026-03-01T02-00-00Z-00000";
    private static final Clock STOPPED = new Clock() {
        @Override
        public long millis() {
            return 0;
        }

        @Override
        public long wallMillis() {
            return 0;
        }
    };

    @TempDir
    Path root;

    private final Night night = new Night("db1").calm(180).scans(90, true).calm(120);

    private Path write(String name, byte[] bytes) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        return Files.write(root.resolve(name), bytes);
    }

    private Path write(String name, String text) throws IOException {
        return write(name, text.getBytes(UTF_8));
    }

    private Path write(String directory, Night member) throws IOException {
        write(directory + "/" + METRICS, member.metrics());
        return write(directory + "/mongod.log", member.log()).getParent();
    }

    private static Postmortem read(Period period, Path... paths) {
        return Postmortem.of(
                new Postmortem.Request(List.of(paths), period, "prod", Tuning.DEFAULT, true),
                new Progress(STOPPED, 1, line -> {}));
    }

    private static Postmortem read(Path... paths) {
        return read(Period.ALWAYS, paths);
    }

    private static JsonNode json(Postmortem result) {
        return Json.tree(PostmortemJson.of(result, PostmortemReport.summary(result)));
    }

    private static List<JsonNode> story(Postmortem result) {
        return Stream.of("episodes", "queries", "events", "servers")
                .map(json(result)::get)
                .toList();
    }

    private static List<String> causes(Postmortem result) {
        return result.episodes().stream()
                .map(Finding::diagnosis)
                .map(said -> (said.kind() + " " + said.get(EvidenceKeys.CAUSE).orElse("") + " "
                                + said.get(EvidenceKeys.APP_NAME).orElse(""))
                        .strip())
                .toList();
    }

    private static long at(int seconds) {
        return Night.START.plusSeconds(seconds).toEpochMilli();
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        }
        return packed.toByteArray();
    }

    @Test
    void aSlowdownHasItsTimeCauseAndCulprit() throws IOException {
        Postmortem result = read(write("a", night));
        assertThat(causes(result)).containsExactly("slowdown new_query reports");
        Period period = Postmortem.periodOf(result.episodes().get(0));
        assertThat(period.fromMillis()).isBetween(at(170), at(195));
        assertThat(period.untilMillis()).isBetween(at(260), at(290));
        JsonNode query = json(result).get("queries").get(0);
        assertThat(query.get("query_shape").asText()).isEqualTo("find {email: ?}");
        assertThat(query.get("seconds").asDouble()).isEqualTo(90 * 20 * 0.4);
        assertThat(PostmortemReport.html(result)).contains("Cores in use on db1.example:27017", "<svg");
    }

    @ParameterizedTest
    @CsvSource({"60, 0.05", "600, 0.002"})
    void lightUsualWorkIsAVictimToo(int calmSeconds, double readSeconds) throws IOException {
        Night member = new Night("db1").work(calmSeconds, 40, readSeconds, 200, 0, 0.1, () -> {});
        member.work(
                45,
                80,
                1 + 20 * 0.4,
                2_000_000,
                20,
                1.95,
                () -> IntStream.range(0, 20)
                        .forEach(i -> member.slow("reports", "{'find':'orders'}", "COLLSCAN", 400)));
        assertThat(causes(read(write("a", member)))).containsExactly("slowdown new_query reports");
    }

    @Test
    void workThatIsNotLoggedIsToldByTheCountersAndNobodyIsBlamed() throws IOException {
        Night dropped = new Night("db1")
                .calm(180)
                .log(51806, "{'namespace':'shop.orders'}")
                .scans(90, false)
                .calm(60);
        assertThat(causes(read(write("a", dropped)))).containsExactly("slowdown index_dropped");
        assertThat(causes(read(write("b", new Night("db1").calm(180).scans(90, false)))))
                .containsExactly("slowdown new_query");
    }

    @Test
    void anIndexThatWasDroppedMinutesEarlierIsNotBlamedForWhatIsNotLogged() throws IOException {
        Night member = new Night("db1")
                .calm(60)
                .log(51806, "{'namespace':'shop.other'}")
                .calm(180)
                .scans(90, false);
        assertThat(causes(read(write("a", member)))).containsExactly("slowdown new_query");
    }

    @ParameterizedTest
    @CsvSource({"2000000, slowdown new_query reports", "200000, slowdown new_query"})
    void theSlowestRunsOfAScanNameTheRestIfTheyExamineAsMuch(int examined, String told) throws IOException {
        Night member = new Night("db1").calm(180);
        member.work(90, 120, 6, examined, 20, 1.95, () -> member.slow("reports", "{'find':'orders'}", "COLLSCAN", 110));
        assertThat(causes(read(write("a", member)))).containsExactly(told);
    }

    @ParameterizedTest
    @CsvSource({
        "100, long before, plan_change",
        "120, long before, more_traffic",
        "120, before the log, more_traffic",
        "80, long before, unexplained",
        "120, at the onset, new_query",
        "80, at the onset, new_query",
        "120, through a router, unexplained"
    })
    void whatIsNewToTheLogIsCalledNewOnlyIfItsConnectionsAre(int reads, String connected, String cause)
            throws IOException {
        String client = "{'doc':{'application':{'name':'" + (connected.contains("router") ? "" : "shop") + "'}}}";
        Night member = new Night("db1").log(22943, "{}");
        if (List.of("long before", "through a router").contains(connected)) {
            member.log(51800, client);
        }
        member.calm(180);
        if (connected.equals("at the onset")) {
            member.log(51800, client);
        }
        member.work(
                90,
                reads,
                3 + 20 * 0.4,
                2_000_000,
                0,
                1.95,
                () -> IntStream.range(0, 20)
                        .forEach(i ->
                                member.slow("shop", "{'find':'orders','filter':{'a':1}}", "IXSCAN { b: 1 }", 400)));
        assertThat(causes(read(write("a", member)))).containsExactly("slowdown " + cause + " shop");
    }

    @ParameterizedTest
    @CsvSource({"20, reports", "90, reports late"})
    void anotherCulpritGetsAnEpisodeOfItsOwnIfItLasts(int seconds, String culprits) throws IOException {
        Night member = new Night("db1").calm(180).scans(240, true);
        member.work(
                seconds,
                120,
                60,
                2_000_000,
                20,
                1.95,
                () -> IntStream.range(0, 20).forEach(i -> member.slow("late", "{'find':'orders'}", "COLLSCAN", 2000)));
        Postmortem result = read(write("a", member.calm(90)));
        assertThat(causes(result))
                .isEqualTo(Stream.of(culprits.split(" "))
                        .map(app -> "slowdown new_query " + app)
                        .toList());
        assertThat(result.episodes().get(0).episode().lastSeenAt().toEpochMilli())
                .isBetween(at(415), at(460));
        assertThat(result.plots()).hasSameSizeAs(result.episodes());
    }

    @Test
    void aMildCulpritIsNotCriticalForWhatTheNextOneDid() throws IOException {
        Night member = new Night("db1").calm(180).scans(120, true);
        member.work(
                240,
                120,
                100,
                2_000_000,
                20,
                1.95,
                () -> IntStream.range(0, 20).forEach(i -> member.slow("late", "{'find':'orders'}", "COLLSCAN", 2000)));
        assertThat(read(write("a", member.calm(90))).episodes())
                .map(part -> part.diagnosis().severity() + " "
                        + part.episode().peak().severity())
                .containsExactly("WARNING WARNING", "CRITICAL CRITICAL");
    }

    @Test
    void aReportThatIsOnlySlowItselfIsNoSlowdown() throws IOException {
        Night member = new Night("db1").calm(180);
        member.work(
                120,
                101,
                0.1 + 0.9,
                100_200,
                1,
                1,
                () -> member.slow("reports", "{'find':'orders','filter':{'a':1}}", "COLLSCAN", 900));
        assertThat(read(write("a", member)).episodes()).isEmpty();
    }

    @Test
    void noReportHasAValueAndNamesStayText() throws IOException {
        night.slow(
                "<img src=x>|\\u001b[2J",
                "{'find':'orders','filter':{'by." + Night.SECRET.replace(".com", "") + ".n':4111111111111111}}",
                "IXSCAN { by.alice@example.n: 1 }",
                900_000);
        night.lines.add(night.lines.get(0).replace("\"s\":\"I\"", "\"s\":\"F\"").replace("51803", "23079"));
        Postmortem result = read(write("a", night));
        String html = PostmortemReport.html(result);
        assertThat(List.of(
                        html,
                        PostmortemReport.text(result),
                        PostmortemReport.markdown(result),
                        json(result).toString()))
                .allSatisfy(report ->
                        assertThat(report).contains("img src=x").doesNotContain("alice", "4111111", "\u001b"));
        assertThat(html).doesNotContain("<img", "<script", "://");
    }

    @Test
    void archivesRotationsAndCopiesTellTheSameStory() throws IOException {
        List<JsonNode> plain = story(read(write("plain", night)));
        String log = night.log();
        int middle = log.indexOf('\n', log.length() / 2 + 700) + 1;
        Map<String, byte[]> files = new TreeMap<>(Map.of(
                "m/" + METRICS,
                night.metrics(),
                "m/diagnostic.data/metrics.interim",
                night.metrics(),
                "m/collection-7.wt",
                new byte[9],
                "m/log/mongod.log.1.gz",
                gzip(log.substring(0, middle).getBytes(UTF_8)),
                "m/log/mongod.log.1",
                log.substring(0, middle).getBytes(UTF_8),
                "m/log/mongod.log",
                log.substring(middle).getBytes(UTF_8)));
        ByteArrayOutputStream tar = new ByteArrayOutputStream();
        ByteArrayOutputStream zip = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tarred = new TarArchiveOutputStream(tar);
                ZipOutputStream zipped = new ZipOutputStream(zip)) {
            for (Map.Entry<String, byte[]> file : files.entrySet()) {
                TarArchiveEntry entry = new TarArchiveEntry(file.getKey());
                entry.setSize(file.getValue().length);
                tarred.putArchiveEntry(entry);
                tarred.write(file.getValue());
                tarred.closeArchiveEntry();
                zipped.putNextEntry(new ZipEntry(file.getKey()));
                zipped.write(file.getValue());
            }
        }
        assertThat(story(read(write("night.tgz", gzip(tar.toByteArray()))))).isEqualTo(plain);
        assertThat(story(read(write("night.zip", zip.toByteArray())))).isEqualTo(plain);
        assertThat(read(write("cut.tar", Arrays.copyOf(tar.toByteArray(), tar.size() * 9 / 10)))
                        .inputs()
                        .get(0)
                        .problem())
                .startsWith("read only in part");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "Mar 01 02:00:00 db1 mongod[812]: ",
                "[pod/mongo-0/mongod] 2026-03-01T02:00:00.1Z ",
                "2026-03-01T02:00:00.1Z stdout F ",
                "\u001b[36mmongo-1  | \u001b[0m"
            })
    void aPrefixLineEndsAndAByteOrderMarkChangeNothing(String prefix) throws IOException {
        List<JsonNode> plain = story(read(write("plain", night)));
        Path directory = write("prefixed", night);
        write(
                "prefixed/mongod.log",
                "\uFEFF" + night.lines.stream().map(line -> prefix + line).collect(joining("\r\n\r\n")));
        Postmortem result = read(directory);
        assertThat(story(result)).isEqualTo(plain);
        assertThat(result.inputs()).allMatch(file -> file.skipped() == 0);
    }

    @Test
    void aZipThatWasStoredAsItStreamedIsReadByItsIndex() throws IOException {
        byte[] log = night.log().getBytes(UTF_8);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            ZipEntry entry = new ZipEntry("mongod.log");
            CRC32 sum = new CRC32();
            sum.update(log);
            entry.setMethod(ZipEntry.STORED);
            entry.setSize(log.length);
            entry.setCrc(sum.getValue());
            zip.putNextEntry(entry);
            zip.write(log);
        }
        // The first header now says that the sizes come later.
        byte[] streamed = bytes.toByteArray();
        streamed[6] |= 8;
        Arrays.fill(streamed, 14, 26, (byte) 0);
        assertThat(read(write("a.zip", streamed)).queries().allSeconds()).isCloseTo(720, within(1.0));
        assertThatThrownBy(() -> read(write("a.zip.gz", gzip(streamed)))).hasMessageContaining("unpack it first");
    }

    private static byte[] zip(byte[] content, String... names) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            for (String name : names) {
                zip.putNextEntry(new ZipEntry(name));
                zip.write(content);
            }
        }
        return bytes.toByteArray();
    }

    @Test
    void anEncryptedEntrySparesTheRestOfItsZip() throws IOException {
        byte[] zip = zip(night.log().getBytes(UTF_8), "locked.log", "mongod.log");
        // The lowest flag of the first entry in the index says that it is encrypted.
        zip[new String(zip, ISO_8859_1).indexOf("PK\1\2") + 8] |= 1;
        Postmortem result = read(write("a.zip", zip));
        assertThat(result.inputs().get(0).problem()).contains("encrypted");
        assertThat(result.queries().allSeconds()).isCloseTo(720, within(1.0));
    }

    @Test
    void aDamagedZipSparesTheFilesBesideIt() throws IOException {
        Night member = new Night("db1").slow("shop", "{'find':'orders'}", "COLLSCAN", 500);
        Path log = write("mongod.log", member.log());
        byte[] whole = zip(member.log().getBytes(UTF_8), "a.log", "b.log");
        Random random = new Random(1);
        for (int round = 0; round < 100; round++) {
            byte[] zip = whole.clone();
            random.ints(3, 4, zip.length).forEach(at -> zip[at] = (byte) random.nextInt());
            assertThat(read(write("a.zip", zip), log).queries().allSeconds()).isGreaterThanOrEqualTo(0.5);
        }
    }

    @Test
    void aCarriageReturnAloneEndsALine() throws IOException {
        Path log = write("mongod.log", String.join("\r", night.lines));
        assertThat(read(log).inputs().get(0).records()).isEqualTo(night.lines.size());
    }

    @Test
    void theMembersInOneComposeLogAreToldApart() throws IOException {
        Night other = new Night("db2")
                .calm(200)
                .log(21358, "{'oldState':'SECONDARY','newState':'PRIMARY'}")
                .calm(100);
        write("one/" + METRICS, night.metrics());
        write("two/" + METRICS, other.metrics());
        write(
                "compose.txt",
                night.log().replaceAll("(?m)^", "db1 | ") + other.log().replaceAll("(?m)^", "db2 | "));
        Postmortem result = read(root);
        assertThat(result.members()).hasSize(2);
        assertThat(result.events())
                .extracting(MemberEvent::summary)
                .containsExactly("db2.example:27017 became primary.");
    }

    @Test
    void aCrashIsToldFromAShutdownAndEachRestartOnce() throws IOException {
        Night member = new Night("db1")
                .calm(60)
                .log(22943, "{}")
                .downFor(100)
                .log(22271, "{}")
                .calm(60)
                .log(23377, "{}")
                .log(23138, "{}")
                .downFor(20)
                .calm(60);
        Path directory = write("a", member);
        assertThat(read(directory).events())
                .extracting(
                        event -> event.kind().label() + " " + (event.period().fromMillis() - at(0)) / 1000)
                .containsExactly("crash 60", "restart 160", "shutdown 220", "restart 240");
        Postmortem withoutLog = read(directory.resolve(METRICS));
        assertThat(withoutLog.events())
                .extracting(MemberEvent::kind)
                .containsExactly(MemberEvent.Kind.RESTART, MemberEvent.Kind.RESTART);
        assertThat(withoutLog.unseen())
                .anyMatch(line -> line.startsWith("There is no log of db1"))
                .anyMatch(line -> line.contains("has no samples for"));
    }

    private List<String> eventsIn(String log) throws IOException {
        return read(write("mongod.log", log)).events().stream()
                .map(event -> event.kind().label())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"10, start crash restart", "30, start crash restart", "15, start shutdown crash restart"})
    void aRotationIsNoShutdownAndAShutdownHidesNoKill(int signal, String told) throws IOException {
        Night member = new Night("db1")
                .downFor(0)
                .calm(60)
                .log(23377, "{'signal':" + signal + "}")
                .downFor(30)
                .log(22271, "{}");
        assertThat(eventsIn(member.log())).containsExactly(told.split(" "));
    }

    @Test
    void aRoutersRestartsAndCrashesAreTold() throws IOException {
        Night router = new Night("front")
                .log(23403, "{}")
                .calm(60)
                .log(23377, "{'signal':15}")
                .calm(10)
                .log(23403, "{}")
                .calm(60)
                .log(22943, "{}")
                .calm(10)
                .log(23403, "{}");
        assertThat(eventsIn(router.log().replaceAll("(23403, +\"ctx\":\")conn1", "$1mongosMain")))
                .containsExactly("start", "shutdown", "restart", "crash", "restart");
    }

    @Test
    void aCrashThatTwoFilesTellOfIsOne() throws IOException {
        Night member = new Night("db1")
                .downFor(0)
                .calm(60)
                .log(6384300, "{'message':'Got signal: 11 (Segmentation fault).'}")
                .downFor(9)
                .log(22271, "{}");
        write("mongod.log.1", member.lines.get(0) + "\n" + member.lines.get(1).replace("\"I\"", "\"F\""));
        write("mongod.log", member.lines.get(2) + "\n" + member.lines.get(3));
        assertThat(read(root).events())
                .extracting(MemberEvent::summary)
                .containsExactly(
                        "db1:27017 started.",
                        "db1:27017 crashed, saying \"Got signal: 11\".",
                        "db1:27017 started again.");
    }

    @Test
    void aCopyOfALogThatNamesNoServerCountsOnce() throws IOException {
        List<JsonNode> whole = story(read(write("a", night)));
        write("b", night);
        assertThat(story(read(root))).isEqualTo(whole);
        assertThat(read(root.resolve("a/mongod.log"), root.resolve("b/mongod.log"))
                        .queries()
                        .allSeconds())
                .isCloseTo(720, within(1.0));
    }

    @Test
    void logsOfSeveralServersAreNotTakenForCopies() throws IOException {
        String first = night.log();
        String second = new Night("db2").calm(200).scans(10, true).log();
        write("files/mongod.log.db1", first);
        write("files/mongod.log.db2", second);
        write(
                "journal/all.txt",
                first.replaceAll("(?m)^", "Mar 01 02:00:00 box mongod[811]: ")
                        + second.replaceAll("(?m)^", "Mar 01 02:00:00 box mongod[812]: "));
        for (String directory : List.of("files", "journal")) {
            Postmortem result = read(root.resolve(directory));
            assertThat(result.members()).hasSize(2);
            assertThat(result.queries().allSeconds()).isCloseTo(720 + 80, within(1.0));
        }
    }

    @Test
    void aContainerThatIsMadeAnewIsTheSameServer() throws IOException {
        Night server = new Night("3f2a");
        server.standalone = true;
        write("diagnostic.data/metrics.2", server.calm(100).takeMetrics());
        server.host = "9c1d";
        write("diagnostic.data/metrics.1", server.downFor(20).calm(100).takeMetrics());
        Postmortem result = read(root);
        assertThat(result.members()).hasSize(1);
        assertThat(result.events()).extracting(MemberEvent::kind).containsExactly(MemberEvent.Kind.RESTART);
    }

    @Test
    void twoServersOfOneNameAreNotMixed() throws IOException {
        write("a", night);
        write("b", new Night("db1").downFor(30).calm(200));
        assertThatThrownBy(() -> read(root)).hasMessageContaining("both called db1.example:27017");
    }

    @ParameterizedTest
    @CsvSource({"metrics.1, metrics.2", "metrics.2, metrics.1"})
    void memoryIsJudgedByTheLimitOfItsTime(String earlier, String later) throws IOException {
        Night member = new Night("db1");
        member.residentMegabytes = 4000;
        write(earlier, member.calm(120).takeMetrics());
        member.memoryMegabytes = 16_384;
        write(later, member.downFor(20).calm(300).takeMetrics());
        Postmortem result = read(root);
        assertThat(result.episodes()).extracting(Finding::kind).containsExactly("memory_pressure");
        assertThat(Postmortem.periodOf(result.episodes().get(0)).untilMillis()).isLessThan(at(200));
    }

    @ParameterizedTest
    @CsvSource({"metrics.1, metrics.2", "metrics.2, metrics.1"})
    void anUpgradedServerHasTheVersionOfThePeriodsEnd(String earlier, String later) throws IOException {
        Night member = new Night("db1");
        write(earlier, member.calm(120).takeMetrics());
        member.version = "8.2.1";
        write(later, member.downFor(20).calm(120).takeMetrics());
        assertThat(read(root).members().get(0).version()).isEqualTo("8.2.1");
        assertThat(read(new Period(at(0), at(100)), root).members().get(0).version())
                .isEqualTo("8.0.0");
    }

    @Test
    void logsThatWereJoinedAreToldApart() throws IOException {
        String joined = Stream.of("db1", "db2")
                .map(host ->
                        new Night(host).downFor(0).calm(60).log(22943, "{}").log())
                .collect(joining());
        assertThat(read(write("all.log", joined)).events())
                .extracting(MemberEvent::summary)
                .containsExactlyInAnyOrder("db1:27017 started.", "db2:27017 started.");
    }

    @Test
    void aLockLastsUntilItsLastHolderHasLetGo() throws IOException {
        Night member = new Night("db1")
                .log(51800, "{'doc':{'application':{'name':'backup'}}}")
                .log(20462, "{'lockCount':1}")
                .log(20462, "{'lockCount':2}")
                .calm(30)
                .log(20466, "{'lockCount':1}")
                .log(20462, "{'lockCount':2}")
                .log(20466, "{'lockCount':0}")
                .calm(30)
                .log(20462, "{'lockCount':1}");
        assertThat(read(write("a", member)).events())
                .extracting(MemberEvent::summary)
                .hasSize(2)
                .containsOnly("db1.example:27017 was locked against writes by backup.");
    }

    @Test
    void lagIsReportedAndADelayIsNot() throws IOException {
        Night lagging = new Night("db1").calm(120);
        lagging.work(120, 100, 0.1, 200, 0, 0.1, () -> lagging.lagSeconds++);
        assertThat(causes(read(write("a", lagging)))).containsExactly("replication_lag behind");
        Night delayed = new Night("db1");
        delayed.lagSeconds = 3600;
        Postmortem result = read(write("b", delayed.calm(300)));
        assertThat(result.episodes()).isEmpty();
        assertThat(result.unseen()).anyMatch(line -> line.contains("taken for a delay"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"secondaryDelaySecs", "slaveDelay"})
    void aDelayThatTheLogStatesIsNoLag(String setting) throws IOException {
        Night member = new Night("db1")
                .log(
                        21392,
                        "{'config':{'_id':'rs','members':[{'host':'other.example:27017','" + setting + "':3600}]}}");
        member.lagSeconds = 3600;
        assertThat(read(write("a", member.calm(300))).episodes()).isEmpty();
    }

    @Test
    void aSlowWriteCountsOnceThoughItHasTwoLines() throws IOException {
        Night member = new Night("db1")
                .slow("shop", "{'q':{'a':1},'u':{'$set':{'b':1}}}", "COLLSCAN", 300)
                .log(
                        51803,
                        "{'ns':'shop.$cmd','appName':'shop','command':{'update':'orders'},"
                                + "'waitForWriteConcernDurationMillis':200,'durationMillis':500}");
        Runs runs = read(write("mongod.log", member.log()))
                .queries()
                .shapes()
                .get(0)
                .runs();
        assertThat(List.of(runs.executions(), runs.seconds())).containsExactly(1.0, 0.5);
    }

    @Test
    void aRoutersQueriesCountOnlyWithoutTheShards() throws IOException {
        String join = "{'ns':'shop.orders','command':{'aggregate':'orders','pipeline':[]},'nShards':2,";
        Path router = write(
                "router.log",
                new Night("front").log(51803, join + "'durationMillis':900}").log());
        Path shard = write("a", new Night("db1").calm(10).log(51803, join + "'locks':{},'durationMillis':400}"));
        assertThat(read(router).queries().allSeconds()).isEqualTo(0.9);
        assertThat(read(router, shard).queries().allSeconds()).isEqualTo(0.4);
        assertThat(read(router, shard).members())
                .extracting(Postmortem.Member::router)
                .containsExactlyInAnyOrder(true, false);
    }

    @Test
    void aChangeOfPlanIsListedFromALogAlone() throws IOException {
        String find = "{'find':'orders','filter':{'a':1}}";
        Night member = new Night("db1")
                .slow("shop", find, "IXSCAN { a: 1 }", 100)
                .calm(60)
                .slow("shop", find, "COLLSCAN", 900);
        Postmortem result = read(write("mongod.log", member.log()));
        assertThat(result.queries().withSeveralPlans().get(0).plans())
                .extracting(LoggedQueries.PlanUse::plan)
                .containsExactly("IXSCAN {a: 1}", "COLLSCAN");
        assertThat(PostmortemReport.summary(result)).anyMatch(line -> line.startsWith("Without the diagnostic.data"));
    }

    @Test
    void aPeriodNarrowsTheReportAndStillKnowsWhatWasUsual() throws IOException {
        Path directory = write("a", night);
        Postmortem during = read(new Period(at(200), at(250)), directory);
        assertThat(causes(during)).containsExactly("slowdown new_query reports");
        assertThat(during.queries().shapes().get(0).runs().executions()).isEqualTo(50 * 20);
        assertThat(read(new Period(at(330), at(999)), directory).episodes()).isEmpty();
        assertThatThrownBy(() -> read(new Period(at(900), at(999)), directory))
                .hasMessageContaining("reach from 2026-03-01 02:00 UTC");
    }

    @Test
    void allIsCalledWellOnlyIfAllWasJudged() throws IOException {
        Night server = new Night("db1");
        server.standalone = true;
        Path whole = write("a", server.calm(300));
        assertThat(PostmortemReport.summary(read(whole))).singleElement(STRING).startsWith("No slowdown was found");
        String partly = "No slowdown or other episode was found, but not everything could be judged.";
        String reach =
                "The diagnostic data of db1:27017 reaches only from 2026-03-01 02:00 UTC to 2026-03-01 02:05 UTC.";
        assertThat(PostmortemReport.summary(read(new Period(at(0), at(7200)), whole)))
                .containsExactly(partly, reach);
        write(
                "a/mongod.log",
                server.log(22943, "{}").calm(3600).log(22943, "{}").log());
        assertThat(PostmortemReport.summary(read(whole))).containsExactly(partly, reach);

        Night secondary = new Night("db2");
        secondary.primary = false;
        assertThat(PostmortemReport.summary(read(write("b", secondary.calm(300)))))
                .startsWith(partly)
                .contains("There is no diagnostic data of a primary of rs, so its oplog window was not judged.");
    }

    @Test
    void damageIsCountedAndTheRestIsRead() throws IOException {
        String line = night.lines.get(0) + "\n";
        InputFile log = read(write(
                        "mongod.log",
                        line + "x".repeat(3 << 20) + "\n" + line + line.substring(0, 90) + "\n" + line
                                + line.substring(0, 90)))
                .inputs()
                .get(0);
        assertThat(List.of(log.records(), log.skipped())).containsExactly(3L, 3L);
        byte[] packed = gzip(night.log().getBytes(UTF_8));
        InputFile cut = read(write("cut.gz", Arrays.copyOf(packed, packed.length * 3 / 4)))
                .inputs()
                .get(0);
        assertThat(cut.records()).isGreaterThan(night.lines.size() / 2);
        assertThat(cut.problem()).contains("cut short");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "2019-05-01T10:00:00.123+0000 I  COMMAND  [conn1] command shop.orders|UTF-8|before MongoDB 4.4",
                "net: {port: 27017}|UTF-8|neither diagnostic data nor a MongoDB log",
                "{\"t\":1}|UTF-16|UTF-16 text",
                "''|UTF-8|it is empty"
            })
    void aFileThatCannotBeReadGetsItsCauseNamed(String content, String encoding, String cause) throws IOException {
        Path file = write("file", content.getBytes(encoding));
        assertThatThrownBy(() -> read(file)).isInstanceOf(Unreadable.class).hasMessageContaining(cause);
    }

    @Test
    void aFloodOfShapesDoesNotPushOutTheCostlyOne() throws IOException {
        for (int i = 0; i < 40_000; i++) {
            night.slow(
                    "flood",
                    "{'find':'orders','filter':{'field"
                            + Integer.toString(i, 26).replaceAll("\\d", "z$0") + "':1}}",
                    "COLLSCAN",
                    101);
        }
        Postmortem result = read(write("mongod.log", night.log()));
        assertThat(result.queries().shapes().get(0).apps()).containsOnlyKeys("reports");
        assertThat(result.queries().allSeconds()).isCloseTo(720 + 4040, within(1.0));
    }
}
