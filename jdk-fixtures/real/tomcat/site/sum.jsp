<%@ page contentType="text/plain; charset=UTF-8" session="false" trimDirectiveWhitespaces="true" %>
<% long sum = 0; for (int i = Integer.parseInt(request.getParameter("n")) % 100; i > 0; i--) sum += i; %>
${pageContext.request.scheme}:${param.n * 2}:<%= sum %>
