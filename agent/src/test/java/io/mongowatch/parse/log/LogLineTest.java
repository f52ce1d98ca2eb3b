package io.mongowatch.parse.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Shape;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogLineTest {
    /** Raise it to fuzz: {@code -Dfuzz.rounds=200000}. */
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 2000);

    private static String slow(String command, String more) {
        return ("{'t':{'$date':'2026-03-01T03:00:00.250+01:00'},'s':'I',  'c':'COMMAND',"
                        + "  'id':51803,   'ctx':'conn7','msg':'Slow query',"
                        + "'attr':{'ns':'shop.orders','appName':'büro','command':" + command + "," + more
                        + "'durationMillis':1000}}")
                .replace('\'', '"');
    }

    private static Optional<LogLine> parse(String line) {
        byte[] bytes = line.getBytes(UTF_8);
        return LogLine.parse(bytes, 0, bytes.length);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'find':'orders','filter':{'_id':{'$oid':'65f000000000000000000001'},"
                        + "'at':{'$gt':{'$date':'2026-01-01T00:00:00Z'}}},'sort':{'at':-1},'skip':3000000000}",
                "{'find':'orders','filter':{'lsid':1,'storage':{'$in':[1,{'$numberDecimal':'2'}]},"
                        + "'name':{'$regularExpression':{'pattern':'^a','options':'i'}}}}",
                "{'find':'orders','filter':{'name':{'$regex':'a','$options':'i'},"
                        + "'key':{'$uuid':'3b241101-e2bb-4255-8caf-4136c566a962'},'gone':null},'hint':{'name':1}}",
                "{'aggregate':'orders','pipeline':[{'$match':{'a':1.5}},"
                        + "{'$lookup':{'from':'users','localField':'u',"
                        + "'foreignField':'_id','as':'by'}}],'lsid':{'id':1}}",
                "{'q':{'ts':{'$timestamp':{'t':1,'i':2}}},'u':{'$set':{'documents':[true]}},'multi':true}"
            })
    void aShapeIsTheOneThatAnAgentFinds(String command) {
        String line = slow(command, "'planSummary':'COLLSCAN',");
        Shape live = SlowQuery.planned(new ServerLog(List.of(line), 1, 0))
                .findFirst()
                .orElseThrow()
                .run()
                .orElseThrow()
                .shape();
        assertThat(parse(line).orElseThrow().run().orElseThrow().runner().shape())
                .contains(live);
    }

    @Test
    void theWaitsOfARunAddUpToItsTime() {
        LogLine line = parse("db-1 | "
                        + slow(
                                "{'insert':'orders'}",
                                "'waitForWriteConcernDurationMillis':500,'flowControl':{'timeAcquiringMicros':125000},"
                                        + "'locks':{'Global':{'timeAcquiringMicros':{'w':250000}}},")
                        + "\r")
                .orElseThrow();
        assertThat(line.prefix()).isEqualTo("db-1 | ");
        assertThat(Instant.ofEpochMilli(line.atMillis())).hasToString("2026-03-01T02:00:00.250Z");
        assertThat(line.run().orElseThrow().runner().activity().appName()).isEqualTo("büro");
        assertThat(line.run().orElseThrow().waits())
                .containsAllEntriesOf(Map.of(
                        Wait.WRITE_CONCERN, 0.5, Wait.LOCK, 0.25, Wait.FLOW_CONTROL, 0.125, Wait.RUNNING, 0.125));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{'find':'orders','tailable':true}", "{'aggregate':'orders','pipeline':[{'$changeStream':{}}]}"})
    void waitingForNewsIsNoWork(String command) {
        assertThat(parse(slow("{'getMore':1}", "'originatingCommand':" + command + ","))
                        .orElseThrow()
                        .run())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {"{'$merge':{'into':'new'}};true", "{'$out':'new'};true", "{'$limit':1};false"})
    void aPipelineThatStoresItsResultsIsAWriter(String stage, boolean writes) {
        LoggedRun run = parse(slow("{'aggregate':'orders','pipeline':[" + stage + "]}", ""))
                .orElseThrow()
                .run()
                .orElseThrow();
        assertThat(run.runner().activity().changesDocuments()).isEqualTo(writes);
    }

    @Test
    void aLineThatIsCutIsNotRead() {
        String line = slow("{'find':'orders','filter':{'a':{'b':1}}}", "");
        IntStream.range(0, line.length())
                .forEach(length -> assertThat(parse(line.substring(0, length))).isEmpty());
    }

    @Test
    void aDamagedLineIsReadOrSkippedAndKeepsNoValue() {
        String line = slow(
                "{'find':'orders','filter':{'$or':[{'a':'§§§§'},{'b':{'$in':[1,2]}}]},'sort':{'a':1}}",
                "'planSummary':'IXSCAN { a: 1 }','docsExamined':12,");
        String marks = "{}[]\":,-e.9$\\ \0";
        int read = 0;
        for (int seed = 0; seed < ROUNDS; seed++) {
            Random random = new Random(seed);
            StringBuilder broken = new StringBuilder(line);
            int at = random.nextInt(line.length());
            broken.replace(at, at + random.nextInt(3), String.valueOf(marks.charAt(random.nextInt(marks.length()))));
            Optional<LoggedRun> run = parse(broken.toString()).flatMap(LogLine::run);
            read += run.isPresent() ? 1 : 0;
            run.ifPresent(found -> {
                assertThat(found.toString()).doesNotContain("§");
                assertThat(found.waits().values())
                        .allMatch(seconds ->
                                seconds >= 0 && seconds <= found.runs().seconds());
            });
        }
        assertThat(read).isBetween(ROUNDS / 20, ROUNDS / 2);
    }
}
