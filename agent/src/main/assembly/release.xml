<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>release</id>
  <formats><format>tar.gz</format></formats>
  <files>
    <file><source>target/mongowatch.jar</source><outputDirectory>lib</outputDirectory></file>
    <file><source>src/main/dist/bin/mongowatch</source><outputDirectory>bin</outputDirectory><fileMode>0755</fileMode></file>
    <file><source>src/main/dist/mongowatch.service</source></file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory/>
      <includes><include>README.md</include><include>alerts/*.yml</include><include>dashboards/**</include><include>docs/**</include></includes>
    </fileSet>
  </fileSets>
</assembly>
