/** The HTTP server: routes, the page, TLS and login. It uses the model, the settings and the outputs, and never MongoDB. */
@NullMarked
package io.mongowatch.web;

import org.jspecify.annotations.NullMarked;
