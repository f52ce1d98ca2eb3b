# Build from the root of a checkout, or of the unpacked release: docker build -f deploy/Dockerfile -t mongowatch:0.3.0 .
FROM maven:3.9.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN if [ -f lib/mongowatch.jar ]; then cp -R . /release; else \
      mvn -B -q -DskipTests package && mkdir /release && tar -xzf agent/target/mongowatch-*.tar.gz -C /release --strip-components=1; fi

# Only a checkout has the lab.
FROM eclipse-temurin:17.0.15_6-jre-jammy AS lab
COPY --from=build /src/lab/target/mongowatch-lab.jar /opt/
USER 10001:10001
ENTRYPOINT ["java", "-jar", "/opt/mongowatch-lab.jar"]

# The agent writes only to --state.dir, so the root filesystem may be read-only.
FROM eclipse-temurin:17.0.15_6-jre-jammy
COPY --from=build /release /opt/mongowatch
RUN install -d -o 10001 -g 10001 -m 700 /var/lib/mongowatch
USER 10001:10001
EXPOSE 19216
ENTRYPOINT ["/opt/mongowatch/bin/mongowatch"]
CMD ["--web.listen-address=:19216"]
