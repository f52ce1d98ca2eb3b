package io.mongowatch.web;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PagesTest {
    @Test
    void aRunbookHasTablesAndHeadingsToLinkToAndItsPlaceholdersStayText() {
        assertThat(Pages.html("""
                ## Do not

                | Cause | Do |
                |---|---|
                | `gap` | Add <zone> |

                ```js
                f(<key>,
                  <field>)
                ```
                """))
                .contains("<h2 id=\"do-not\">", "<td>Add &lt;zone&gt;</td>", "f(&lt;key&gt;,\n  &lt;field&gt;)");
    }
}
