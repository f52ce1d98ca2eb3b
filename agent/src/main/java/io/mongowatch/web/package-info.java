/** The HTTP server: routes, the page, TLS and login. It never talks to MongoDB. */
@NullMarked
package io.mongowatch.web;

import org.jspecify.annotations.NullMarked;
