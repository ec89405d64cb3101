from django.urls import path

from annotation.files.uploads import views
from annotation.files.views import download, export_page

urlpatterns = [
    path("projects/from-files/", views.project_from_files, name="project-from-files"),
    path("projects/from-files/<int:pk>/", views.first_upload, name="first-upload"),
    path("p/<slug:project>/import/", views.import_page, name="import"),
    path("p/<slug:project>/import/<int:pk>/", views.upload_page, name="upload"),
    path("p/<slug:project>/export/", export_page, name="export"),
    path("p/<slug:project>/export/<slug:table>.<slug:extension>", download, name="download"),
]
