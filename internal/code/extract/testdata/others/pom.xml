<?xml version="1.0" encoding="ISO-8859-1"?>
<project xmlns:x="urn:x">
  <!-- What it is called. -->
  <x:name>shop &own; &amp; co</x:name>
  <dependency scope="test"><id>a</id></dependency>
  <dependency><id>b</id></dependency>
</project>
