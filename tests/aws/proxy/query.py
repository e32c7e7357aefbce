"""Replies in EC2's XML."""

from werkzeug import Response

# So small that every list has several pages.
PAGE = 2


def xml(value):
    if isinstance(value, dict):
        return "".join(f"<{key}>{xml(inner)}</{key}>" for key, inner in value.items())
    if isinstance(value, list):
        return "".join(f"<item>{xml(item)}</item>" for item in value)
    return str(value)


def respond(request, fields):
    return Response(xml({f"{request.form['Action']}Response": fields}))


def page(request, name, items):
    start, size = (
        int(request.form.get("NextToken", 0)),
        PAGE if len(items) < 20 else int(request.form.get("MaxResults", 20)),
    )
    more = {"nextToken": start + size} if start + size < len(items) else {}
    return respond(request, {name: items[start : start + size], **more})
