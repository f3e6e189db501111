<!-- Generates a tree of sales, then groups, sorts and formats it. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common">
  <xsl:output method="html" indent="yes"/>
  <xsl:key name="by-region" match="sale" use="@region"/>

  <xsl:template name="sales">
    <xsl:param name="first"/>
    <xsl:param name="count"/>
    <xsl:choose>
      <xsl:when test="$count = 1">
        <sale region="{$first mod 37}" amount="{$first * 7919 mod 10007}"><xsl:number value="1 + $first mod 3000" format="I"/></sale>
      </xsl:when>
      <xsl:otherwise>
        <xsl:call-template name="sales">
          <xsl:with-param name="first" select="$first"/>
          <xsl:with-param name="count" select="$count div 2"/>
        </xsl:call-template>
        <xsl:call-template name="sales">
          <xsl:with-param name="first" select="$first + $count div 2"/>
          <xsl:with-param name="count" select="$count div 2"/>
        </xsl:call-template>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template match="/">
    <xsl:variable name="sales">
      <xsl:call-template name="sales">
        <xsl:with-param name="first" select="0"/>
        <xsl:with-param name="count" select="32768"/>
      </xsl:call-template>
    </xsl:variable>
    <html>
      <xsl:for-each select="exsl:node-set($sales)/sale[generate-id() = generate-id(key('by-region', @region)[1])]">
        <h2><xsl:value-of select="format-number(sum(key('by-region', @region)/@amount), '#,##0.00')"/></h2>
        <xsl:for-each select="key('by-region', @region)">
          <xsl:sort select="@amount" data-type="number" order="descending"/>
          <p><xsl:value-of select="concat(position(), ': ', translate(., 'IVX', 'ivx'), ' ', @amount)"/></p>
        </xsl:for-each>
      </xsl:for-each>
    </html>
  </xsl:template>
</xsl:stylesheet>
