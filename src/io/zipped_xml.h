/* The XML files inside a zip archive, streamed through expat. */
#ifndef KITH_IO_ZIPPED_XML_H
#define KITH_IO_ZIPPED_XML_H

#include <zip.h>

#include "kith/status.h"

/* Element names come without their prefix. Either function may be NULL. */
typedef struct {
    kith_status (*open)(void *user, const char *element, const char **attributes,
                        kith_error *error);
    /* `text` is what stands between the element's end and the tag before it. */
    kith_status (*close)(void *user, const char *element, const char *text, kith_error *error);
    void *user;
} kith_xml_handler;

typedef struct {
    zip_t *zip;
    const char *name; /* for messages */
    const kith_monitor *monitor;
} kith_archive;

kith_status kith_read_xml(const kith_archive *archive, const char *member, kith_xml_handler handler,
                          kith_error *error);

/* The value of the attribute with this name after any prefix, or "". */
const char *kith_xml_attribute(const char **attributes, const char *name);

/* The failure for an archive that is not a sound workbook. */
kith_status kith_archive_damaged(const kith_archive *archive, kith_error *error);

#endif
