import os
import warnings

from django.core.asgi import get_asgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
# WhiteNoise hands over static files as ordinary iterators, which is harmless at their size.
warnings.filterwarnings("ignore", message="StreamingHttpResponse must consume synchronous iterators")

application = get_asgi_application()
