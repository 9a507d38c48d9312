/* The files in assets/, which the build embeds. */
#ifndef KITH_REPORT_ASSETS_H
#define KITH_REPORT_ASSETS_H

extern const char kith_page_css[], kith_patients_css[], kith_patients_html[], kith_patients_js[];

#endif
