package io.mongowatch.lab.libraries;

import dev.morphia.Morphia;
import net.javacrumbs.shedlock.provider.mongo.MongoLockProvider;
import org.javers.repository.mongo.MongoRepository;
import org.jobrunr.configuration.JobRunr;
import org.mongodb.spring.session.MongoSession;
import org.mongojack.JacksonMongoCollection;
import org.springframework.data.mongodb.core.MongoTemplate;

/** Software that stores in MongoDB, and that others wrote. */
enum Library {
    SPRING_DATA("Spring Data", MongoTemplate.class),
    SPRING_SESSION("Spring Session", MongoSession.class),
    JOBRUNR("JobRunr", JobRunr.class),
    MORPHIA("Morphia", Morphia.class),
    MONGOJACK("MongoJack", JacksonMongoCollection.class),
    SHEDLOCK("ShedLock", MongoLockProvider.class),
    JAVERS("JaVers", MongoRepository.class);

    final String title;
    private final Class<?> member;

    Library(String title, Class<?> member) {
        this.title = title;
        this.member = member;
    }

    /** Taken from the name of its jar, since not every manifest has it. */
    String version() {
        String jar = member.getProtectionDomain().getCodeSource().getLocation().getPath();
        return jar.replaceAll(".*-(\\d[^/]*)\\.jar", "$1");
    }
}
