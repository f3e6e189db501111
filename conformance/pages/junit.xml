<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cupping">
{%- for campaign in campaigns %}{% set report = campaign.report %}
  {%- set failed = 1 if report.differed else 0 %}{% set broken = 1 if campaign.gap and not failed else 0 %}
  <testsuite name="{{ report.generator }}-{{ report.seed }}" tests="{{ 1 + campaign.findings|length }}" failures="{{ failed + campaign.findings|length }}" errors="{{ broken }}" time="{{ report.seconds|round(3) }}">
    <properties>
      {%- for role, command in campaign.commands %}
      <property name="{{ role }}" value="{{ command }}"/>
      {%- endfor %}
    </properties>
    <testcase classname="cupping.{{ report.generator }}" name="all cases" time="{{ report.seconds|round(3) }}">
      {%- if failed %}
      <failure message="{{ report.differed }} of {{ report.cases }} cases differed"/>
      {%- elif broken %}
      <error message="{{ campaign.gap }}"/>
      {%- endif %}
      <system-out>{{ report.cases }} cases, {{ report.agreed }} agreed</system-out>
    </testcase>
    {%- for finding, difference in campaign.findings %}
    <testcase classname="cupping.{{ report.generator }}" name="case {{ finding.case }} of seed {{ report.seed }}">
      <failure message="{{ difference }}">{{ finding.explanation }}saved in {{ finding.folder }}</failure>
    </testcase>
    {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
